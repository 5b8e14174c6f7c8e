import numpy as np
import pytest

import neuronet as nn
from neuronet.hardware.circuit import Connection
from tests.cases import RULES, TIMINGS, dense_network, lattice, spin_glass

NETWORKS = {
    "lattice": lattice((3, 3, 4), periodic=True),
    "all ties": nn.Network.lattice(np.zeros((3, 3, 4)), 0.6, order=1),
    "asymmetric": dense_network(0, 3, 12, symmetric=False),
    "ising": spin_glass(0, 12, 0.4),
}
# Ticks and arrivals that fall on the same instant, in every combination.
QUARTERS = np.arange(12) % 4 / 4
TIED = {
    "tied ticks": nn.Asynchronous(0, "periodic", offsets=QUARTERS),
    "tied arrivals": nn.Asynchronous(0.5, "periodic", offsets=QUARTERS),
    "tied, a connection": nn.Asynchronous(
        np.random.default_rng(0).integers(0, 9, (12, 12)) / 4, "periodic", offsets=QUARTERS
    ),
    "a connection": nn.Asynchronous(np.random.default_rng(0).random((12, 12)) * 3),
}


def assert_agree(circuit, run, recording):
    assert circuit.events[circuit.events["time"] <= run.sweeps].tolist() == recording.log.tolist()
    assert len(recording.log) and (circuit.counts == run.counts).all()


@pytest.mark.parametrize("timing", TIMINGS | TIED)
@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("kind", NETWORKS)
def test_the_circuit_and_the_kernels_agree_event_for_event(kind, rule, timing):
    net, timing, recording = NETWORKS[kind], (TIMINGS | TIED)[timing], nn.Recording(events=True)
    options = {"sweeps": 14, "burn_in": 2, "gain": [0.5] + [1] * 13, "seed": 1}
    run = nn.simulate(net, RULES[rule], timing, record=recording, **options)
    assert_agree(nn.Circuit(net, timing).run(RULES[rule], **options), run, recording)


@pytest.mark.parametrize(
    "machine",
    [
        nn.AnalogMachine(
            delay=1e-6, delay_spread=0.5, weight_mismatch=0.2, rate_spread=0.3, wta_offset=0.1, stuck=0.2
        ),
        nn.DigitalMachine(weight_bits=2, bias_bits=3, random_bits=3, counter_bits=2, elements=2),
        nn.DigitalMachine(
            elements=5, phases="synchronous", words_per_cycle=7, comparator_cycles=3, barrier_cycles=0
        ),
        nn.DigitalMachine(elements=1, words_per_cycle=1, pipeline_cycles=0, comparator_cycles=0),
    ],
    ids=lambda machine: machine.kind,
)
@pytest.mark.parametrize("net", [*NETWORKS.values(), lattice((5, 4, 5))], ids=repr)
def test_on_a_machine_they_also_agree_on_the_cycles(net, machine):
    recording, options = nn.Recording(events=True), {"sweeps": 12, "burn_in": 0, "seed": 0}
    run, circuit = (
        machine.run(net, record=recording, **options),
        nn.Circuit(net, machine=machine).run(**options),
    )
    assert_agree(circuit, run, recording)
    assert (circuit.cycles, circuit.energy) == (run.costs.cycles, run.energy)


def test_a_part_can_be_swapped():
    class Cut(Connection):
        def deliver(self, output):
            pass

    net = lattice((3, 4, 4), 5)
    run = nn.Circuit(net, nn.Asynchronous(), connection=Cut).run(nn.Gibbs(), 5, seed=0)
    assert (
        run.labels == nn.simulate(lattice((3, 4, 4), 0), timing=nn.Asynchronous(), sweeps=5, seed=0).labels
    ).all()


def test_a_large_circuit_is_refused():
    with pytest.raises(nn.InputError, match="use simulate"):
        nn.Circuit(lattice((6, 256, 256)))
