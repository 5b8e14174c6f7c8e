"""The demo: one texture network, relaxed from one start under analog and digital timing."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path

from neuronet import checks
from neuronet.dynamics.rules import WinnerTakesAll
from neuronet.dynamics.run import Run
from neuronet.dynamics.simulate import simulate
from neuronet.dynamics.timings import Asynchronous, Chromatic, Synchronous
from neuronet.errors import InputError
from neuronet.texture.mosaics import Mosaic, mosaic
from neuronet.texture.segmentation import segment
from neuronet.traces.trace import Trace

TIMINGS = {"analog": Asynchronous(), "synchronous": Synchronous(), "chromatic": Chromatic()}


@dataclass(frozen=True, eq=False)
class Demo:
    mosaic: Mosaic
    runs: dict[str, Run]
    traces: dict[str, Path]
    figure: Path
    seed: int

    def error(self, name: str) -> float:
        return float((self.runs[name].labels != self.mosaic.truth).mean())

    def ending(self, name: str) -> str:
        run = self.runs[name]
        if cycle := run.limit_cycle:
            return f"cycle of period {cycle.period}, in {cycle.columns.sum()} columns"
        return "fixed point" if run.stop_reason == "fixed_point" else "still changing"


def _claim_names(folder: Path) -> tuple[Path, dict[str, Path]]:
    """Names that no earlier or simultaneous demo has: the second gets -2, and so on."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; the demo needs a folder")
    folder.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        suffix = f"-{number}" if number > 1 else ""
        figure, traces = (
            folder / f"demo{suffix}.png",
            {name: folder / f"{name}{suffix}.h5" for name in TIMINGS},
        )
        if not any(path.exists() for path in traces.values()):
            try:
                figure.touch(exist_ok=False)
                break
            except FileExistsError:
                continue
    return figure, traces


def run_demo(folder: Path, seed: int | None) -> Demo:
    """Writes the traces, and reserves the figure's name."""
    seed = checks.seed_or_new(seed)
    figure, traces = _claim_names(folder)
    picture = mosaic(seed=seed)
    network = segment(picture.image, picture.train, model="gmrf", method="ml", seed=seed).network
    runs = {
        name: simulate(
            network,
            WinnerTakesAll(),
            timing,
            1000,
            history=True,
            seed=seed,
            record=Trace(traces[name], events=True, compress=True),
        )
        for name, timing in TIMINGS.items()
    }
    return Demo(picture, runs, traces, figure, seed)
