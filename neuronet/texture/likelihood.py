"""What every texture model offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np
from scipy import ndimage

from neuronet.checks import Array
from neuronet.texture.samples import Sample

Parameters: TypeAlias = dict[str, Array]


@dataclass(frozen=True)
class MLPJob:
    """A use of an MLP, as a ring of processors prices it."""

    layers: tuple[int, ...]
    train_patterns: int = 0
    forward_patterns: int = 0


@dataclass(frozen=True)
class Likelihood(ABC):
    """Settings only. What is learnt is a dict of arrays, which is all that a model file has to hold."""

    name: ClassVar[str]
    # How many rounds adapt it to an image by default.
    retrain: ClassVar[int] = 0
    window: int

    @property
    def best_beta(self) -> float:
        """The coupling whose lowest states are nearest the truth, for a method that can find them."""
        return 0.4

    @abstractmethod
    def fit(
        self, samples: Sequence[Sample], classes: int, random: np.random.Generator, earlier: Parameters | None
    ) -> Parameters:
        """Learn from at least one sample of each class, starting from `earlier` if that helps."""

    @abstractmethod
    def prepare(self, levels: Array) -> Any:
        """Whatever can be worked out from an image before the parameters are known."""

    @abstractmethod
    def biases(self, parameters: Parameters, prepared: Any, window: int) -> Array:
        """I, as float32 of shape (K, rows, cols)."""

    def job(self, parameters: Parameters) -> MLPJob | None:
        """The training that gave `parameters`, if they are an MLP's."""
        return None


def window_mean(values: Array, window: int) -> Array:
    """The mean over a square around each pixel, with the image reflected at its border."""
    if window == 1:
        return values
    return np.asarray(ndimage.uniform_filter(values, window, mode="reflect", axes=(-2, -1)))
