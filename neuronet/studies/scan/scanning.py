"""`scan`: check what was asked, pick up an earlier table, and make the runs that it lacks."""

import logging
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any

import loky
import numpy as np

from neuronet import checks
from neuronet.dynamics.terminal import progress_bar
from neuronet.errors import InputError, Interrupted
from neuronet.studies.scan import storage
from neuronet.studies.scan.dispatch import Outcomes, Pool, dispatch
from neuronet.studies.scan.fingerprint import fingerprint
from neuronet.studies.scan.local import Processes, ThisProcess
from neuronet.studies.scan.plan import Plan, Points, make_plan
from neuronet.studies.scan.study import Study
from neuronet.studies.scan.table import DONE, Table
from neuronet.studies.scan.worker import Function, Job
from neuronet.traces.files import claimed

_WAY_OUT = "choose another name, or discard it with --force (force=True)"


def scan(
    function: Function | str | PathLike[str],
    points: Points | None = None,
    *,
    seeds: int | None = None,
    seed: int | None = None,
    out: str | PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    version: str | None = None,
    force: bool = False,
    progress: bool = True,
) -> Table:
    """Call `function(point, seed)` for every point and seed, and gather the named numbers that it returns.

    function: or a study file, which has its own points.
    points: a grid, {name: values}, or a list of dicts with the same keys.
    seeds, seed: every point runs with the `seeds` seeds from `seed` on. By default there is one, and it
        is drawn, or is that of the table in `out`.
    out: an HDF5 file. If it holds part of this same scan, only the missing and failed runs are made.
    workers: how many local processes, by default one a core. With 1 the runs are made in this process.
    scheduler: the address of a Dask scheduler, or a Client, in place of local processes.
    version: stands for the function in the test of whether `out` holds the same scan.
    force: discard what `out` holds.

    A run that raises is recorded as failed. Ctrl-C raises Interrupted, whose `run` is the table so far.
    """
    if isinstance(function, str | PathLike):
        function = Study(Path(function))
    if isinstance(function, Study):
        if points is not None:
            raise InputError("a study file has its own grid; leave out points")
        points = function.grid
        seeds, seed = function.seeds if seeds is None else seeds, function.seed if seed is None else seed
    if not callable(function) or points is None:
        raise InputError("scan takes a function of (point, seed) and its points, or a study file")
    if workers is not None and scheduler is not None:
        raise InputError("give workers or a scheduler, not both")
    if workers is not None:
        checks.whole("workers", workers, 1, max(64, 4 * loky.cpu_count()))
    if scheduler is not None and not find_spec("distributed"):
        raise InputError('a scheduler needs Dask: pip install "neuronet[cluster]"')
    plan = make_plan(points, 1 if seeds is None else seeds)

    with ExitStack() as stack:
        path, table, stored = None if out is None else Path(out), None, storage.Identity()
        if path:
            if path.is_dir() or not path.parent.is_dir():
                raise InputError(f"the table must be a file in a folder that exists, not {path}")
            stack.enter_context(claimed(path, force=True))
            if path.exists() and not force:
                table, stored = _earlier(path)
                seed = table.seed if seed is None else seed
        # A spreadsheet would round a drawn seed of sixteen digits.
        seed = checks.seed_or_new(None) % 10**12 if seed is None else checks.whole("seed", seed, 0, 2**62)
        plan = replace(plan, first_seed=seed)
        identity = _identity(function, plan, version) if path else {}
        if table and (changed := [key for key in identity | stored if identity.get(key) != stored.get(key)]):
            raise InputError(f"{path} holds a scan that differs in {', '.join(changed)}; {_WAY_OUT}")
        table = table or Table(plan.dims, plan.coordinates())
        if missing := np.flatnonzero(table.status != DONE).tolist():
            # The workers come first, so that a wrong address costs no table.
            pool = stack.enter_context(closing(_pool(Job(function, plan), workers, scheduler)))
            keep = stack.enter_context(storage.journalled(path, table, identity)) if path else None
            _fill(table, pool, missing, keep, progress)
        elif path:
            storage.absorb_journal(path, table, identity)
    if table.errors:
        logging.getLogger("neuronet").warning(table.first_failure())
    return table


def _earlier(path: Path) -> tuple[Table, storage.Identity]:
    try:
        return storage.load(path)
    except InputError as error:
        raise InputError(f"{error}; {_WAY_OUT}") from None


def _identity(function: Function, plan: Plan, version: str | None) -> storage.Identity:
    parts = (
        function.parts() if isinstance(function, Study) else {"the function or a value it reads": function}
    )
    if version is not None:
        parts = {"version": version}
    parts |= {f"the values of {name}": values for name, values in plan.columns.items()}
    parts |= {"the axes": [*plan.dims], "seeds": plan.dims["seed"], "seed": plan.first_seed}
    return {name: fingerprint(part) for name, part in parts.items()}


def _pool(job: Job, workers: int | None, scheduler: Any) -> Pool:
    if scheduler is not None:
        from neuronet.studies.scan.cluster import Cluster

        return Cluster(job, scheduler)
    return ThisProcess(job) if workers == 1 else Processes(job, workers or loky.cpu_count())


def _fill(
    table: Table, pool: Pool, missing: list[int], keep: Callable[[Outcomes], None] | None, progress: bool
) -> None:
    finished = table.status.size - len(missing)
    try:
        with progress_bar("runs", table.status.size, progress) as show:
            for outcomes in dispatch(pool, missing):
                for index, outcome in outcomes.items():
                    table.enter(index, outcome)
                if keep:
                    keep(outcomes)
                show(finished := finished + len(outcomes))
    except KeyboardInterrupt:
        raise Interrupted(table, f"interrupted after {finished:,} of {table.status.size:,} runs") from None
