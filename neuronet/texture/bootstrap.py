"""Zhang and Morgan's bootstrap: train a likelihood, label the image, and train again on those labels.

Without training data it starts from clusters. With some, the same rounds adapt the model to the image.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.dynamics.terminal import progress_bar
from neuronet.errors import InputError, Interrupted
from neuronet.network.lattice import Lattice
from neuronet.texture.clustering import clustered_labels
from neuronet.texture.label_maps import UNMARKED
from neuronet.texture.likelihood import Parameters
from neuronet.texture.methods import Method
from neuronet.texture.models import TextureModel
from neuronet.texture.multigrid import enlarged
from neuronet.texture.result import Segmentation, SegmentationInterrupted
from neuronet.texture.runner import Runner, Solution
from neuronet.texture.samples import Sample, interiors, marked_samples, widened

_MARGIN = 4
_SCRIBBLE_REACH = 6
_SMALLEST_REGION = 256
# The rounds stop once fewer pixels than this change.
_LITTLE_CHANGE = 0.002


@dataclass
class Job:
    """`model` has no parameters yet unless it was trained before. `marks` are the scribbles."""

    levels: Array
    model: TextureModel
    marks: Array | None
    method: Method
    beta: float
    order: int
    runner: Runner
    _latest: Segmentation | None = None
    _changes: list[float] = field(default_factory=list)

    def run(self, retrain: int | None, start: str | None) -> Segmentation:
        """`start` is None unless the job is unsupervised."""
        model, runner = self.model, self.runner
        given = [Sample(label, patch) for label, patch in enumerate(model.patches)]
        if self.marks is not None:
            given = marked_samples(self.levels, widened(self.marks, _SCRIBBLE_REACH))
        if retrain is None:
            retrain = 4 if start else model.likelihood.retrain if given else 0
        elif retrain and not (given or start):
            raise InputError("retrain needs a model that was trained on patches, and this one was not")
        try:
            with (
                runner.stages(retrain > 0 or self.method.has_stages),
                progress_bar("rounds", retrain + 1, runner.progress and retrain > 0) as show,
            ):
                runner.progress &= retrain == 0
                return self._rounds(given, retrain, start, show)
        except KeyboardInterrupt:
            if self._latest is None:
                raise
            raise SegmentationInterrupted(self._latest) from None

    def _rounds(self, given: list[Sample], retrain: int, start: str | None, show: Any) -> Segmentation:
        labels = self._first_labels(start) if start else None
        parameters = self.model.parameters
        for self.runner.round in range(retrain + 1):
            if labels is not None or not parameters:
                samples = given + ([] if labels is None else self._samples_of(labels, whole=bool(start)))
                if len({sample.label for sample in samples}) < len(self.model.names):
                    break  # a random start has collapsed
                parameters = self._train(samples, parameters)
            result = self._label(parameters, self.marks, supervised=not start)
            if start == "clustered" and (lost := self._cores_of_lost(labels, result.labels)) is not None:
                result = self._label(parameters, lost, supervised=False)
            if self.runner.round:
                self._changes.append(float(np.mean(result.labels != labels)))
            labels = result.labels
            show(self.runner.round + 1)
            if self._changes and self._changes[-1] < _LITTLE_CHANGE:
                break
        return replace(result, changes=tuple(self._changes))

    def _random(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.runner.seed, self.runner.round, purpose])

    def _first_labels(self, start: str) -> Array:
        count, random = len(self.model.names), self._random(0)
        checks.choice("start", start, ("clustered", "random"))
        if min(self.levels.shape) < 16 or self.levels.size < _SMALLEST_REGION * count:
            raise InputError(
                f"an image of {' x '.join(map(str, self.levels.shape))} is too small for {count} classes; "
                f"it needs 16 pixels a side and {_SMALLEST_REGION} a class"
            )
        if start == "random":
            return random.integers(count, size=self.levels.shape, dtype=np.uint8)
        return clustered_labels(self.levels, count, random)

    def _samples_of(self, labels: Array, whole: bool) -> list[Sample]:
        """The interior of each class. With `whole`, a class that has hardly any is taken as it is."""
        samples = marked_samples(self.levels, interiors(labels, _MARGIN), _SMALLEST_REGION)
        if whole:
            rest = np.where(np.isin(labels, [sample.label for sample in samples]), np.uint8(UNMARKED), labels)
            samples += marked_samples(self.levels, rest)
        return samples

    def _cores_of_lost(self, before: Any, after: Array) -> Array | None:
        """Marks that pin each class that has just vanished to where it was."""
        lost = np.flatnonzero(np.bincount(after.ravel(), minlength=len(self.model.names)) == 0)
        if not len(lost):
            return None
        cores = np.full_like(after, UNMARKED)
        for sample in self._samples_of(before, whole=True):
            if sample.label in lost:
                cores[sample.mask] = sample.label
        return cores

    def _train(self, samples: list[Sample], earlier: Parameters) -> Parameters:
        likelihood = self.model.likelihood
        parameters = likelihood.fit(samples, len(self.model.names), self._random(1), earlier or None)
        self.runner.bill_ring("training", likelihood.job(parameters))
        # A model with patches is kept as they left it, to adapt afresh to each image.
        if not (earlier and self.model.patches):
            self.model = replace(self.model, parameters=parameters)
        return parameters

    @cached_property
    def _prepared(self) -> Any:
        return self.model.likelihood.prepare(self.levels)

    def _label(self, parameters: Parameters, marks: Array | None, supervised: bool) -> Segmentation:
        likelihood, runner, latest = self.model.likelihood, self.runner, list[Lattice]()

        def network(window: int | None) -> Lattice:
            I = likelihood.biases(parameters, self._prepared, window or likelihood.window)
            if job := likelihood.job(parameters):
                runner.bill_ring("likelihood", replace(job, train_patterns=0, forward_patterns=I[0].size))
            if marks is not None:
                _pin(I, marks, 8 * self.beta + 10)
            latest[:] = [Lattice(I, self.beta, self.order, periodic=False)]
            return latest[0]

        def keep(solution: Solution) -> Segmentation:
            self._latest = Segmentation(
                enlarged(solution.labels, self.levels.shape),
                self.model,
                self.method.name,
                solution.network,
                solution.run,
                runner.seed,
                supervised,
                runner.sweeps,
                tuple(self._changes),
                tuple(runner.costs),
            )
            return self._latest

        try:
            return keep(self.method.segment(runner, network))
        except Interrupted as stopped:
            # A finished round is better than part of the next.
            if self._latest is None and stopped.run is not None:
                keep(Solution(stopped.run.labels, latest[0], stopped.run))
            raise


def _pin(I: Array, marks: Array, lead: float) -> None:
    """Give each marked pixel's class a lead that no neighbours outweigh.

    The lead is finite because multigrid adds up blocks, which may hold marks of two classes.
    """
    marked = marks != UNMARKED
    I[:, marked] = -lead * (np.arange(len(I))[:, None] != marks[marked])
