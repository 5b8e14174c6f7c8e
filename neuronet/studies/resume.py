"""Going on with a run from its trace."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from neuronet.dynamics.loop import run_loop
from neuronet.dynamics.run import Run
from neuronet.errors import TraceError
from neuronet.traces.continuation import Continuation
from neuronet.traces.files import refuse_live
from neuronet.traces.reader import read_trace
from neuronet.traces.recovery import refuse_same_file


def resume(
    path: str | PathLike[str], out: str | PathLike[str], *, force: bool = False, progress: bool = True
) -> Run:
    """Finish an interrupted or killed run. `out` gets the whole trace, as if the run had never stopped."""
    path, out = Path(path), Path(out)
    refuse_live(path)
    refuse_same_file(path, out)
    with read_trace(path) as trace:
        if trace.settings.get("stage") is not None:
            raise TraceError(
                f"{path} is a stage of a job of several runs, and only a single run can be resumed"
            )
        setup = trace.setup
        state, unrecorded_changes = trace.checkpoint()
        if setup.hardware.settings:
            from neuronet.hardware.files import machine_from_settings

            price = machine_from_settings(setup.hardware.settings).price
            setup = replace(setup, hardware=replace(setup.hardware, price=price))
        return run_loop(setup, state, [Continuation(trace, unrecorded_changes, out, force)], None, progress)
