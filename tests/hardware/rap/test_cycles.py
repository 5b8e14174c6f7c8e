import time
from pathlib import Path

import numpy as np
import pytest

from neuronet import MLP, InputError, RingMachine, load_machine

COSTS = [name for name in RingMachine.model_fields if name.endswith("_cycles")]
FILES = Path(__file__).parents[3] / "hardware"


def simulate(machine, layers, patterns=1):
    """A training run and a forward run."""
    mlp, X = MLP(layers, seed=0), np.ones((patterns, layers[0]))
    return machine.train(mlp, X, [0] * patterns, timeline=True), machine.predict(mlp, X)


def random_case(seed):
    random = np.random.default_rng(seed)
    costs = {name: random.integers(name in ("mac_cycles", "update_cycles"), 8) for name in COSTS}
    machine = RingMachine(
        nodes=random.choice([1, 2, 2, 2, 3, 4, 5, 9, 16]),
        chip_words=random.integers(80),
        sram_words=random.integers(150),
        table_entries=8,
        inputs=random.choice(["split", "copied"]),
        **costs,
    )
    return machine, random.integers(1, 14, random.integers(2, 6)).tolist()


def test_the_two_node_case_counted_by_hand_in_the_manual():
    # By node; fetch, forward, backward, update; compute, memory, ring, stall, idle.
    counted = [
        [[0, 4, 5, 0, 0], [106, 0, 18, 0, 0], [40, 4, 8, 0, 0], [50, 0, 0, 0, 0]],
        [[0, 4, 5, 0, 0], [84, 0, 18, 22, 0], [37, 4, 8, 0, 0], [34, 0, 0, 0, 19]],
    ]
    machine = RingMachine(nodes=2)
    costs, (training, forward) = machine.cost([2, 3, 2], 1000, 10), simulate(machine, [2, 3, 2])
    assert costs.train_ledger.tolist() == training.ledger.tolist() == counted
    assert (costs.forward_cycles, costs.train_cycles) == (forward.cycles, training.cycles) == (133, 235)
    assert costs.by_phase == {"fetch": 9, "forward": 124, "backward": 50.5, "update": 51.5}
    assert costs.by_cause == {"compute": 175.5, "memory": 8, "ring": 31, "stall": 11, "idle": 9.5}
    assert costs.utilisation.tolist() == [196 / 235, 155 / 235]
    assert (costs.mcps, costs.mcups, costs.mflops) == (12 * 16 / 133, 12 * 16 / 235, 60 * 16 / 235)
    assert costs.seconds == (235_000 + 1330) / 16e6
    assert costs.joules == pytest.approx(costs.seconds * 2 * 5)


def test_each_tier_costs_its_wait_states():
    # 4 activations and 3 errors, then one row of 5 words in each tier; the tables are in DRAM.
    machine = RingMachine(nodes=1, chip_words=12, sram_words=5, sram_wait_cycles=1)
    costs = machine.cost([4, 3])
    assert costs.weight_words == {"chip": 5, "sram": 5, "dram": 5}
    fetch, forward, _, update = costs.train_ledger[0, :, 1]
    assert (fetch, forward, update) == (4 * 4, 4 * (1 + 3) + 3 * 3, 5 * ((2 + 2 * 1) + (2 + 2 * 3)))


@pytest.mark.parametrize("batch", range(8))
def test_the_closed_form_equals_simpy(batch):
    for seed in range(30 * batch, 30 * batch + 30):
        machine, layers = random_case(seed)
        costs, (training, forward) = machine.cost(layers, 2), simulate(machine, layers, 2)
        np.testing.assert_array_equal(training.ledger, 2 * costs.train_ledger)
        np.testing.assert_array_equal(forward.ledger, 2 * costs.forward_ledger)
        assert set(training.ledger.sum(axis=(1, 2))) == {training.cycles} == {costs.cycles}
        assert costs.train_ledger.min() >= 0
        assert costs.mflops < costs.peak_mflops
        assert costs.mcups < costs.mcps < machine.nodes * 16 / machine.mac_cycles


@pytest.mark.parametrize("seed", range(5))
def test_the_timeline_covers_every_cycle_once(seed):
    run, _ = simulate(*random_case(seed), 2)
    spans, ledger = run.timeline, np.zeros_like(run.ledger)
    np.add.at(ledger, (spans.node, spans.phase, spans.kind), spans.end_cycle - spans.start_cycle)
    np.testing.assert_array_equal(ledger, run.ledger)
    for node in range(len(ledger)):
        mine = spans.node == node
        assert [0, *spans.end_cycle[mine]] == [*spans.start_cycle[mine], run.cycles]


def test_the_published_row_is_met_within_five_per_cent():
    costs = load_machine(FILES / "rap-10-boards.toml").cost([640, 640, 640])
    assert (costs.mcps, costs.mcups) == pytest.approx((574, 106), rel=0.05)
    assert simulate(costs.machine, costs.layers)[0].cycles == costs.train_cycles


def test_machine_files_load():
    assert load_machine(FILES / "rap-1-board.toml").cost([9, 9]).peak_mflops == 128
    assert load_machine(FILES / "rap-5-boards.toml").nodes == 20
    assert load_machine(FILES / "ring-what-if.toml").cost([640] * 3).weight_words["sram"] == 0


@pytest.mark.parametrize(("nodes", "seconds"), [(64, 1), (16_384, 10)])
def test_a_million_patterns_are_priced_at_once(nodes, seconds):
    start = time.perf_counter()
    report = RingMachine(nodes=nodes).cost([640, 640, 640], 10**6).as_dict()
    assert time.perf_counter() - start < seconds
    assert report["cycles"] == 10**6 * report["train_cycles"]


@pytest.mark.parametrize("field", RingMachine.model_fields)
def test_every_field_moves_a_result(field):
    machine, layers = RingMachine(nodes=3, chip_words=20, sram_words=100, dram_words=9000), [20, 9, 5]
    others = {"inputs": "copied", "sigmoid": "exact", "dram_words": 100, "table_entries": 64}
    changed = machine.replace(**{field: others.get(field) or 2 * getattr(machine, field) + 1})

    def results(ring):
        costs = ring.scaling(layers, [ring.nodes])[ring.nodes]
        return costs and (costs.as_dict(), simulate(ring, layers)[1].outputs.tolist())

    assert results(changed) != results(machine)


def test_speed_up_is_over_the_fewest_nodes_that_fit():
    # Each of 10 rows takes 1,001 words, and a node has room for four.
    machine = RingMachine(chip_words=0, sram_words=0, dram_words=5100, table_entries=2)
    table = machine.scaling([1000, 10], [1, 2, 3, 10])
    assert (table[1], table[2], table[3].speedup) == (None, None, 1)
    assert table[10].baseline_nodes == 3
    assert table[10].speedup == table[3].train_cycles / table[10].train_cycles


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: RingMachine(nodes=0), "nodes must be greater than or equal to 1, not 0"),
        (lambda: RingMachine(nodes=10**9), "nodes must be less than or equal to 262144"),
        (lambda: RingMachine(turn_cycle=1), "did you mean 'turn_cycles'"),
        (lambda: RingMachine(nodes=1).cost([4000, 4000]), "does not fit in memory.*16,020,192 words"),
        (lambda: RingMachine().cost([10**9, 10**9]), "does not fit in memory"),
        (lambda: RingMachine().cost([9, 9], -1), "train_patterns must be"),
        (lambda: simulate(RingMachine(nodes=16_384), [9, 9]), "word by word.*limit"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()
