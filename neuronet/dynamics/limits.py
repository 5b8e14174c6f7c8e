"""Refusing, before it starts, a run that would overflow its numbers or the memory."""

from neuronet import checks
from neuronet.dynamics.counters import counter_type
from neuronet.dynamics.engines.graph import GraphEngine, depth_for
from neuronet.dynamics.schedules import is_constant
from neuronet.dynamics.setup import Setup
from neuronet.dynamics.ticks import ticks_per_sweep
from neuronet.errors import InputError
from neuronet.kernels.events import EVENT
from neuronet.kernels.threads import thread_count
from neuronet.network.weights import LARGEST, check_scale


def check_limits(setup: Setup, history: bool) -> None:
    net, chip, replicas = setup.network, setup.hardware.chip, setup.replicas or 1
    # Reading I tests that a borrowed array has not changed.
    neurons = net.I.size
    gains = setup.gain[:1] if is_constant(setup.gain) else setup.gain
    if (largest := float(abs(gains).max(initial=0))) * max(chip.reach, 1) > LARGEST:
        raise InputError(f"a gain of {largest:g} takes the potentials past {LARGEST:g}")
    # A huge bias just forbids a label, unless the temperature is as huge.
    if len(setup.temperature) and (net.biases.magnitude < 1 or setup.temperature[0] > LARGEST):
        check_scale("I", 0 if net.biases.forbids else max(net.reach, net.biases.magnitude))
    per_replica = net.columns * (4 if setup.calm_from is None else 12) + 400
    if setup.calm_from is not None and setup.seeks_cycles:
        per_replica += 8 * net.columns * int(setup.timing.longest_delay)
    if setup.burn_in is not None:
        per_replica += neurons * counter_type(setup).itemsize
    if history and setup.calm_from is None:
        per_replica += 48 * (setup.end - setup.start)
    in_flight = min(setup.timing.longest_delay, setup.end) * ticks_per_sweep(setup.timing, net.columns)
    size = replicas * (per_replica + 3 * EVENT.itemsize * in_flight) + 4 * neurons * (not chip.prepared)
    if isinstance(setup.engine, GraphEngine):
        size += 4 * neurons * min(thread_count() * depth_for(replicas), replicas + depth_for(replicas))
    checks.fits_in_memory(
        f"this run ({replicas:,} × {neurons:,} neurons, {setup.end - setup.start:,} sweeps)", size
    )
