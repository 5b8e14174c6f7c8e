"""Zhang and Morgan's bootstrap: train a likelihood, label the image, and train again on those labels.

Without training data it starts from clusters. With some, the same rounds adapt the model to the image.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from neuronet.checks import Array
from neuronet.dynamics.terminal import progress_bar
from neuronet.errors import InputError, Interrupted
from neuronet.network.lattice import Lattice
from neuronet.texture.clustering import clustered_labels
from neuronet.texture.label_maps import UNMARKED
from neuronet.texture.likelihood import Parameters
from neuronet.texture.methods import Method
from neuronet.texture.models import TextureModel
from neuronet.texture.multigrid import coarsened, enlarged
from neuronet.texture.result import Segmentation, SegmentationInterrupted
from neuronet.texture.runner import Runner, Solution
from neuronet.texture.samples import Sample, interiors, marked_samples, widened

_MARGIN = 4
_SCRIBBLE_REACH = 6
_SMALLEST_REGION = 256
_UNSUPERVISED_ROUNDS = 4
# The rounds stop once a smaller share of the pixels than this changes.
_LITTLE_CHANGE = 0.005
# The first round's beta grows by one part for each so many pixels of the textures' scale, up to a limit.
_SCALE_A_PART, _MOST_PARTS = 40, 4


@dataclass
class Job:
    """`model` has no parameters yet unless it was trained before. `marks` are the scribbles.

    `start` is None unless the job is unsupervised. With `eases`, the first two rounds have a higher beta.
    """

    levels: Array
    model: TextureModel
    marks: Array | None
    start: str | None
    method: Method
    beta: float
    eases: bool
    order: int
    runner: Runner
    _latest: Segmentation | None = None
    _changes: list[float] = field(default_factory=list)

    def run(self, retrain: int | None) -> Segmentation:
        runner = self.runner
        given = [Sample(label, patch) for label, patch in enumerate(self.model.patches)]
        if self.marks is not None:
            given = marked_samples(self.levels, widened(self.marks, _SCRIBBLE_REACH))
        if retrain is None:
            retrain = _UNSUPERVISED_ROUNDS if self.start else self.model.likelihood.retrain if given else 0
        elif retrain and not (given or self.start):
            raise InputError("retrain needs a model that was trained on patches, and this one was not")
        try:
            with (
                runner.stages(retrain > 0 or self.method.has_stages),
                progress_bar("rounds", retrain + 1, runner.progress and retrain > 0) as show,
            ):
                runner.progress &= retrain == 0
                return self._rounds(given, retrain, show)
        except KeyboardInterrupt:
            if self._latest is None:
                raise
            raise SegmentationInterrupted(self._latest) from None

    def _rounds(self, given: list[Sample], retrain: int, show: Callable[[int], None]) -> Segmentation:
        labels, parameters = self._first_labels(), self.model.parameters
        for done in range(retrain + 1):
            self.runner.round, own = done, self._samples_of(labels)
            if len({sample.label for sample in given + own}) == len(self.model.names):
                parameters = (
                    parameters if labels is None and parameters else self._train(given + own, parameters)
                )
            elif done:
                break  # a random start has lost a class
            easing = 1 - done / 2 if self.eases and done < min(retrain, 2) else 0
            result = self._label(parameters, easing, self.marks)
            if self.start == "clustered" and (cores := _cores_if_lost(own, result.labels)) is not None:
                result = self._label(parameters, easing, cores)
            if done:
                self._changes.append(float(np.mean(result.labels != labels)))
            labels = result.labels
            show(done + 1)
            if done and result.network.beta == self.beta and self._changes[-1] < _LITTLE_CHANGE:
                break
        return replace(result, changes=tuple(self._changes))

    def _parts(self, I: Array) -> float:
        """Retraining entrenches its labels, so the first rounds give up detail to get whole regions right.

        They multiply beta by this, as far as the patches, and the regions in a quick trial, are large.
        """
        trial = coarsened(coarsened(Lattice(I, self.beta, self.order, periodic=False)))
        labels = self.method.solve(Runner(self.runner.seed, None, None, None, False), trial).labels
        boundary = 4 * sum(np.count_nonzero(np.diff(labels, axis=axis)) for axis in (0, 1))
        areas = [self.levels.size / len(self.model.names), *(patch.size for patch in self.model.patches)]
        # Square regions of side s have 2 / s of boundary a pixel.
        side = min(min(areas) ** 0.5, 2 * self.levels.size / max(boundary, 1))
        return float(np.clip(side / _SCALE_A_PART, 1, _MOST_PARTS))

    def _random(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.runner.seed, self.runner.round, purpose])

    def _first_labels(self) -> Array | None:
        if self.start is None:
            return None
        count, (rows, cols) = len(self.model.names), self.levels.shape
        if min(rows, cols) < 16 or rows * cols < _SMALLEST_REGION * count:
            raise InputError(
                f"an image of {rows} x {cols} is too small for {count} classes; "
                f"it needs 16 pixels a side and {_SMALLEST_REGION} a class"
            )
        if self.start == "random":
            return self._random(0).integers(count, size=(rows, cols), dtype=np.uint8)
        return clustered_labels(self.levels, count, self._random(0))

    def _samples_of(self, labels: Array | None) -> list[Sample]:
        """The interior of each class. With nothing else to learn from, a thin class is taken whole."""
        if labels is None:
            return []
        samples = marked_samples(self.levels, interiors(labels, _MARGIN), _SMALLEST_REGION)
        if self.start:
            has_interior = np.isin(labels, [sample.label for sample in samples])
            samples += marked_samples(self.levels, np.where(has_interior, np.uint8(UNMARKED), labels))
        return samples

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

    def _label(self, parameters: Parameters, easing: float, marks: Array | None) -> Segmentation:
        likelihood, runner, newest = self.model.likelihood, self.runner, list[Lattice]()

        def network(window: int) -> Lattice:
            I = likelihood.biases(parameters, self._prepared, window)
            if job := likelihood.job(parameters):
                runner.bill_ring("likelihood", replace(job, train_patterns=0, forward_patterns=I[0].size))
            beta = self.beta * self._parts(I) ** easing if easing else self.beta
            if marks is not None:
                _pin(I, marks, 16 * beta + 30)
            newest[:] = [Lattice(I, beta, self.order, periodic=False)]
            return newest[0]

        try:
            return self._keep(self.method.segment(runner, network, likelihood.window))
        except Interrupted as stopped:
            # A finished round is better than part of the next.
            if self._latest is None and stopped.run is not None:
                run = getattr(stopped.run, "run", stopped.run)  # the automata's lowest relaxation
                self._keep(Solution(enlarged(run.labels, self.levels.shape), newest[0], run))
            raise

    def _keep(self, solution: Solution) -> Segmentation:
        self._latest = Segmentation(
            labels=solution.labels,
            model=self.model,
            method=self.method.name,
            network=solution.network,
            run=solution.run,
            seed=self.runner.seed,
            sweeps=self.runner.sweeps,
            changes=tuple(self._changes),
            costs=tuple(self.runner.costs),
        )
        return self._latest


def _cores_if_lost(samples: list[Sample], labels: Array) -> Array | None:
    """If a class has just vanished, marks that pin every class to where it was learnt."""
    if np.bincount(labels.ravel(), minlength=len(samples)).all():
        return None
    cores = np.full_like(labels, UNMARKED)
    for sample in samples:
        cores[sample.mask] = sample.label
    return cores


def _pin(I: Array, marks: Array, lead: float) -> None:
    """Give each marked pixel's class a lead that no neighbours outweigh.

    The lead is finite because multigrid adds up blocks, which may hold marks of two classes.
    """
    marked = marks != UNMARKED
    I[:, marked] = -lead * (np.arange(len(I))[:, None] != marks[marked])
