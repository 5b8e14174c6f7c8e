"""`simulate`: check what was asked, and hand it to the run loop."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neuronet import checks
from neuronet.dynamics.history import HistoryRecorder
from neuronet.dynamics.limits import check_limits
from neuronet.dynamics.loop import run_loop
from neuronet.dynamics.recording import Recorder
from neuronet.dynamics.rules import Gibbs, Rule
from neuronet.dynamics.run import Run
from neuronet.dynamics.schedules import Varying, carried_on, checked, values_by_sweep
from neuronet.dynamics.setup import Hardware, Setup
from neuronet.dynamics.start import starting_state
from neuronet.dynamics.timings import Chromatic, Timing
from neuronet.errors import InputError
from neuronet.network.network import Network, check_network

DEFAULT_SWEEPS, MAX_SWEEPS = 100, 2**40


def simulate(
    network: Network,
    rule: Rule | None = None,
    timing: Timing | None = None,
    sweeps: int = DEFAULT_SWEEPS,
    *,
    gain: Varying | None = None,
    burn_in: int | None = None,
    initial: Any = "random",
    replicas: int | None = None,
    target: float | None = None,
    history: bool | None = None,
    seed: int | None = None,
    record: Recorder | Sequence[Recorder] | None = None,
    progress: bool = True,
    hardware: Hardware | None = None,
) -> Run:
    """Run a network for up to `sweeps` sweeps; a deterministic run stops when it settles or cycles.

    rule: Gibbs(1.0) by default. timing: Chromatic() by default.
    gain: multiplies T, by default by 1; a number, a schedule, or one value a sweep.
    burn_in: switches the firing counters on after that many sweeps.
    initial: "random", "ml", an array of labels, or a run to continue. A continued run keeps that run's
        time, and its rule, gain, timing, seed, counters, target and history unless others are given.
    replicas: a number adds a leading axis to every result.
    target: an energy; tracks each replica's best state and its first time there.
    history: keep the energy and changes of every sweep in `run.history`.
    seed: None draws one, and `run.seed` reports it.
    record: a Trace, a Probe or another Recorder, or several.
    progress: show a bar if the run is long and standard error is a terminal.
    hardware: supplied by a machine's `run`.
    """
    check_network(network)
    sweeps = checks.whole("sweeps", sweeps, 0, MAX_SWEEPS)
    earlier = initial if isinstance(initial, Run) else None
    start = earlier.state.time if earlier else 0
    if earlier:
        if replicas not in (None, earlier.replicas):
            raise InputError(f"replicas is {replicas}, but the initial run has replicas={earlier.replicas}")
        before, replicas = earlier.setup, earlier.replicas
        if before.hardware.settings and hardware is None and timing is None:
            if not network.same_as(before.network):
                raise InputError(
                    "the initial run was on a machine: use its run method, or give a timing to leave it"
                )
            hardware = before.hardware
        kept_history = earlier.history is not None
        history = kept_history if history is None else history
        seed = earlier.seed if seed is None else checks.whole("seed", seed)
        is_unchanged = (
            history == kept_history
            and seed == earlier.seed
            and all(given is None for given in (rule, timing, gain, burn_in, target, record))
        )
        if not sweeps and is_unchanged and network is before.network and hardware in (None, before.hardware):
            return Run(before, earlier.state.copy(), earlier.interrupted, earlier.history)
        if rule is None and isinstance(before.rule.temperature, np.ndarray):
            rule = replace(before.rule, temperature=carried_on(before.rule.temperature, before.end))
        rule, timing = rule or before.rule, timing or before.timing
        gain = carried_on(before.gain_given, before.end) if gain is None else gain
        target = earlier.setup.target if target is None else target
    gain = checked("gain", 1.0 if gain is None else gain, -np.inf)
    rule = Gibbs() if rule is None else rule
    timing = Chromatic() if timing is None else timing
    checks.instance("rule", rule, Rule, "WinnerTakesAll(), Gibbs(1.0) or Metropolis(1.0)")
    checks.instance("timing", timing, Timing, "Synchronous(), Chromatic(), Sequential() or Asynchronous()")
    timing.check(network)
    recorders = list(record) if isinstance(record, Sequence) else [] if record is None else [record]
    for recorder in recorders:
        checks.instance("record", recorder, Recorder, 'Trace("run.h5")')
    setup = Setup(
        network,
        hardware or Hardware(network),
        rule,
        timing,
        start,
        values_by_sweep("temperature", rule.temperature, 0, start, sweeps),
        values_by_sweep("gain", gain, -np.inf, start, sweeps),
        checks.seed_or_new(seed),
        None if replicas is None else checks.whole("replicas", replicas, 1, 2**31 - 1),
        counting_from(burn_in, earlier, start + sweeps),
        None if target is None else checks.number("target", target),
        gain,
        max(getattr(schedule, "last_change", 0) for schedule in (rule.temperature, gain)),
    )
    check_limits(setup, bool(checks.choice("history", history or False, (False, True))))
    keeper = HistoryRecorder(earlier.history if earlier else None) if history else None
    return run_loop(setup, starting_state(setup, initial), recorders, keeper, progress)


def counting_from(burn_in: int | None, earlier: Run | None, end: int) -> int | None:
    running = earlier.setup.burn_in if earlier else None
    if burn_in is None:
        return running
    burn_in, start = checks.whole("burn_in", burn_in), earlier.state.time if earlier else 0
    if running is not None and burn_in in (0, running):
        return running
    if 0 < burn_in < start:
        raise InputError(
            f"burn_in counts from the start of the first run, and sweep {burn_in} is past: "
            f"give {start} or more to count from then"
        )
    if max(burn_in, start) >= end:
        raise InputError(f"burn_in ({burn_in}) must be below sweeps ({end}), or nothing would be counted")
    return max(burn_in, start)
