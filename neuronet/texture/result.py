"""What `segment` returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from neuronet.checks import Array
from neuronet.errors import Interrupted
from neuronet.network.lattice import Lattice
from neuronet.texture.images import Image
from neuronet.texture.likelihood import window_mean
from neuronet.texture.models import TextureModel
from neuronet.texture.runner import StageCost
from neuronet.texture.scoring import Score, score

_CONFIDENCE_WINDOW = 9


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation:
    """`network` and `run` are those of the last stage. `sweeps` and `costs` cover all stages.

    `changes` is the fraction of pixels that each round of retraining relabelled.
    """

    labels: Array
    model: TextureModel
    method: str
    network: Lattice
    run: Any
    seed: int
    sweeps: int
    changes: tuple[float, ...]
    costs: tuple[StageCost, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return self.model.names

    @property
    def energy(self) -> float:
        """That of `labels`, which after MPM are not the run's last state."""
        return float(self.network.energy(self.labels))

    @cached_property
    def confidence(self) -> Array:
        """From 0 to 1: the probability that the likelihood gives each pixel's label, averaged over 9 x 9."""
        I = self.network.I
        top = I.max(0)
        total = sum(np.exp(layer - top) for layer in I)
        confidence = np.zeros(self.labels.shape, np.float32)
        for label, layer in enumerate(I):
            local = window_mean(np.exp(layer - top) / total, _CONFIDENCE_WINDOW)
            np.copyto(confidence, local.clip(0, 1), where=self.labels == label)
        return confidence

    def score(self, truth: Image) -> Score:
        """The error and the confusion matrix. Unsupervised labels are first matched to the truth's."""
        return score(self.labels, truth, self.names, match=not self.model.supervised)

    def __repr__(self) -> str:
        rows, cols = self.labels.shape
        return (
            f"<Segmentation: {rows} × {cols}, {len(self.names)} classes, "
            f"{self.model.likelihood.name} and {self.method}, seed {self.seed}>"
        )


class SegmentationInterrupted(Interrupted):
    """Ctrl-C during `segment`. `result` is the best segmentation so far, and `run` its run."""

    def __init__(self, result: Segmentation) -> None:
        super().__init__(result.run)
        self.result = result
