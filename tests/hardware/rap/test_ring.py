import numpy as np
import pytest

from neuronet import InputError, NeuronetError, RingMachine


@pytest.mark.parametrize(("nodes", "words"), [(1, 5), (2, 5), (3, 3), (7, 3), (7, 15)])
def test_distribution_takes_p_plus_three_cycles_a_round(nodes, words):
    vector = np.arange(1, words + 1)
    run = RingMachine(nodes=nodes).run_program(
        lambda node: node.distribute(vector[node.index :: nodes], words)
    )
    assert run.cycles == (np.ceil(words / nodes) * (nodes + 3) if nodes > 1 else 0)
    np.testing.assert_array_equal(run.outputs, [vector] * nodes)


@pytest.mark.parametrize(("nodes", "words"), [(1, 5), (2, 5), (7, 3), (7, 15)])
def test_partial_sums_reach_their_owners_in_four_cycles_a_hop(nodes, words):
    partial = np.random.default_rng(0).integers(100, size=(nodes, words))
    run = RingMachine(nodes=nodes).run_program(lambda node: node.sum_to_owners(partial[node.index]))
    assert run.cycles == np.ceil(words / nodes) * (nodes - 1) * 4
    for node, sums in enumerate(run.outputs):
        np.testing.assert_array_equal(sums, partial.sum(0)[node::nodes])


def test_a_link_is_one_word_deep():
    def program(node):
        if node.index == 0:
            yield from node.write("first")
            yield from node.write("second")
            return None
        yield from node.work(10)
        return [(yield from node.read()), (yield from node.read())]

    run = RingMachine(nodes=2).run_program(program)
    # The second write waits from cycle 2 to 10, and the second read from 11 to 12.
    assert run.ledger.sum(1).tolist() == [[0, 0, 4, 8, 1], [10, 0, 2, 1, 0]]
    assert run.outputs == [None, ["first", "second"]]


def write_twice(node):
    yield from node.write(1)
    yield from node.write(2)


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (lambda node: node.read(), "deadlocks at cycle 0: node 0 waits to read from node 4.*2 more"),
        (write_twice, "deadlocks at cycle 2: node 0 waits to write to node 1"),
    ],
)
def test_a_deadlock_names_who_waits_for_whom(program, message):
    with pytest.raises(NeuronetError, match=message):
        RingMachine(nodes=5).run_program(program)


def test_an_endless_program_is_stopped():
    def program(node):
        while True:
            yield from node.work(0)

    with pytest.raises(InputError, match="not ended after 1,000 instructions"):
        RingMachine(nodes=2).run_program(program, most_instructions=1000)


def test_a_program_must_run_its_instructions():
    def forgets_from(node):
        yield node.work(1)

    for program in (lambda node: None, forgets_from):
        with pytest.raises(InputError, match="yield from"):
            RingMachine(nodes=2).run_program(program)
