from pathlib import Path

import numpy as np
import pytest

import neuronet as nn
from tests.cases import RULES, TINY, CtrlC, assert_same_run, clamped, dense_network, lattice, spin_glass

EXAMPLES = sorted(Path(__file__).parents[2].glob("hardware/[ad]*.toml"))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("kind", TINY)
def test_a_machine_without_imperfections_equals_simulate(kind, rule):
    net, options = TINY[kind](), {"sweeps": 20, "burn_in": 3, "seed": 0}
    for machine, timing in [
        (nn.load_machine("analog"), nn.Asynchronous()),
        (nn.AnalogMachine(update_interval=2.0, delay=1.0), nn.Asynchronous(0.5)),
        (nn.load_machine("digital"), nn.Chromatic()),
        (nn.DigitalMachine(phases="synchronous"), nn.Synchronous()),
    ]:
        assert_same_run(
            machine.run(net, RULES[rule], **options), nn.simulate(net, RULES[rule], timing, **options)
        )


def test_cycles_and_joules_counted_by_hand():
    # docs/hardware.md works through this case.
    net = nn.Network.lattice(np.zeros((3, 3, 3)), order=1)
    costs = nn.DigitalMachine(elements=2, clock_hz=1e6, change_energy=0.0).run(net, sweeps=10).costs
    assert (costs.cycles, costs.updates, costs.seconds) == (380, 90, 380e-6)
    assert costs.cycles_by_cause == {"read": 140, "compare": 90, "idle": 30, "pipeline": 80, "barrier": 40}
    assert costs.utilisation == 23 / 38
    assert costs.joules == pytest.approx(990 * 5e-13 + 90 * 2e-12 + 380e-6 * 2 * 1e-5)


def test_costs_until_settled_and_until_a_target():
    net, machine = lattice((3, 8, 8)), nn.DigitalMachine()
    run = machine.run(net, nn.WinnerTakesAll(), duration=1e-3, history=True, seed=0)
    assert run.costs.to_settle.sweeps == run.sweeps - 1 and run.costs.to_target is None
    costs = machine.run(net, nn.WinnerTakesAll(), target=run.history.energy[2], seed=0).costs.to_target
    assert (costs.updates, costs.changes) == (128, run.history.changes[:3].sum())
    assert costs.cycles == 2 * run.costs.cycles / run.sweeps
    noisy = nn.AnalogMachine().run(net, duration=30e-6, replicas=2, target=-1e9)
    assert noisy.sweeps.tolist() == [30, 30] and noisy.costs.cycles is None
    assert np.isnan([noisy.costs.to_settle.seconds, noisy.costs.to_target.joules]).all()


BASES = [
    nn.AnalogMachine(clock="periodic", delay=3e-7, weight_mismatch=0.2),
    nn.DigitalMachine(
        elements=4, weight_bits=4, bias_bits=4, counter_bits=6, random_bits=2, phases="synchronous"
    ),
]
OTHER = {
    "clock": "poisson",
    "phases": "chromatic",
    "symmetric_mismatch": True,
    "counter_bits": 2,
    "fraction": 0.5,
}


@pytest.mark.parametrize(
    ("base", "field"),
    [(base, field) for base in BASES for field in type(base).model_fields],
    ids=lambda x: getattr(x, "kind", x),
)
def test_every_field_moves_some_output(base, field):
    def outputs(machine):
        run = machine.run(dense_network(0, 3, 12), nn.Gibbs(2), 30, burn_in=0, seed=0)
        return run.counts.tolist(), run.costs.seconds, run.costs.joules

    value = getattr(base, field)
    other = OTHER.get(field) or (value * 2 + 1 if isinstance(value, int) else value * 2 if value else 0.3)
    assert outputs(base.replace(**{field: other})) != outputs(base)


def test_a_chip_has_its_own_seed_and_the_stated_spreads():
    net = lattice((3, 60, 60))
    machine = nn.AnalogMachine(
        weight_mismatch=0.1, rate_spread=0.5, gain_spread=0.2, stuck=0.01, delay=1e-6, delay_spread=0.3
    )
    chip = machine.chip(net)
    for drawn, spread in [
        (chip.weight_factors.data, 0.1),
        (chip.timing.rates, 0.5),
        (chip.gains, 0.2),
        (chip.timing.delay.data, 0.3),
    ]:
        assert (drawn.mean(), drawn.std()) == pytest.approx((1, spread), rel=0.06)
    expected = (net.T * chip.weight_factors).multiply(np.tile(chip.gains.ravel(), 3)[:, None])
    assert abs(chip.network.T - expected).max() < 1e-15
    assert machine.replace().chip(net).network.same_as(chip.network)
    assert not machine.replace(chip_seed=1).chip(net).network.same_as(chip.network)
    run, stuck = machine.run(net, sweeps=5, initial=np.zeros(net.shape)), chip.stuck >= 0
    assert stuck.sum() == 36 and (run.labels[stuck] == chip.stuck[stuck]).all()
    assert run.energy == net.energy(run.labels)


@pytest.mark.parametrize("lowest_diagonal", [-7, -3, 0])
def test_symmetric_mismatch_shares_a_draw_only_where_there_is_a_way_back(lowest_diagonal):
    joined = np.tril(np.triu(1 - np.eye(8), lowest_diagonal), 5)
    net = nn.Network(joined, np.zeros((1, 8)))
    apart, shared = (
        nn.AnalogMachine(weight_mismatch=0.1, symmetric_mismatch=switch).chip(net).network.T.toarray()
        for switch in (False, True)
    )
    assert (shared == np.where(np.tril(joined * joined.T), apart.T, apart)).all()


def test_weights_that_round_to_zero_leave_the_ideal_network_whole():
    net = nn.Network.ising(J := [[0, 0.01, 1], [0.01, 0, -1], [1, -1, 0]])
    assert nn.DigitalMachine(weight_bits=2).chip(net).network.J.nnz == 4
    assert net.J.toarray().tolist() == J


def test_a_measured_array_stands_in_for_a_spread(tmp_path):
    net = lattice((3, 4, 4))
    drawn = nn.AnalogMachine(
        weight_mismatch=0.1,
        bias_mismatch=0.1,
        gain_spread=0.1,
        wta_offset=0.1,
        rate_spread=0.1,
        stuck=0.2,
        delay=1e-6,
        delay_spread=0.5,
    )
    chip = drawn.chip(net)
    np.save(tmp_path / "weights.npy", chip.weight_factors.toarray() - 1)
    measured = nn.AnalogMachine(
        bias_mismatch=chip.bias_factors - 1,
        gain_spread=chip.gains - 1,
        wta_offset=chip.wta_offsets / net.beta,
        rate_spread=chip.timing.rates - 1,
        stuck=chip.stuck,
        delay=chip.timing.delay * 1e-6,
    )
    (tmp_path / "chip.toml").write_text(
        measured.to_toml().replace("weight_mismatch = 0.0", 'weight_mismatch = "weights.npy"')
    )
    assert_same_run(nn.load_machine(tmp_path / "chip.toml").run(net, seed=0), drawn.run(net, seed=0))
    with pytest.raises(nn.InputError, match=r"rate_spread .* shape \(2, 2\)"):
        nn.AnalogMachine(rate_spread=np.zeros(3)).run(lattice())


def test_mismatch_acts_on_J_and_h():
    net = spin_glass(0, 40)
    chip = nn.AnalogMachine(weight_mismatch=0.1, bias_mismatch=0.1, symmetric_mismatch=True).chip(net)
    J = chip.network.J.toarray()
    assert (J == J.T).all() and np.std(chip.network.J.data / net.J.data) == pytest.approx(0.1, rel=0.1)
    np.testing.assert_allclose(np.diff(chip.network.I, axis=0)[0] / 2, net.h * chip.bias_factors)


@pytest.mark.parametrize(
    "machine", [nn.AnalogMachine(bias_mismatch=0.9), nn.DigitalMachine(bias_bits=2)], ids=lambda m: m.kind
)
def test_a_columns_offset_and_forbidden_labels_survive(machine):
    net = clamped()
    held = machine.chip(net).network.I
    assert (held == machine.chip(net.with_biases(net.I + 1000)).network.I).all()
    assert (np.isinf(held) == np.isinf(net.I)).all()


def test_rounding_and_clipping():
    J = np.zeros((5, 5))
    J[0, 1:] = [0.1, 0.4, -0.7, 2]
    net = nn.Network.ising(J + J.T, [3, -1.1, 0.4, 0, 0])
    machine = nn.DigitalMachine(weight_bits=3, weight_full_scale=0.9, bias_bits=3)
    chip = machine.chip(net).network
    np.testing.assert_allclose(chip.J.toarray()[0], [0, 0, 0.3, -0.6, 0.9])
    np.testing.assert_allclose(chip.I[1] - chip.I[0], [6, -2, 0, 0, 0])
    assert machine.replace(weight_bits=1).chip(net).network.J.toarray()[0].tolist() == [
        0,
        0.9,
        0.9,
        -0.9,
        0.9,
    ]


def test_few_random_bits_round_probabilities_and_counters_saturate():
    net = nn.Network.lattice(np.log([0.3, 0.7])[:, None, None] * np.ones((100, 100)), 0)
    run = nn.DigitalMachine(random_bits=2).run(net, sweeps=50, burn_in=0, seed=0)
    assert run.counts[0].mean() / 50 == pytest.approx(0.25, abs=0.003)
    narrow = nn.DigitalMachine(random_bits=2, counter_bits=4).run(net, sweeps=50, burn_in=0, seed=0)
    assert (narrow.counts == np.minimum(run.counts, 15)).all()
    assert (narrow.mpm == narrow.counts.argmax(axis=0)).all()


@pytest.mark.parametrize("file", EXAMPLES, ids=lambda file: file.stem)
@pytest.mark.parametrize("net", [lattice((3, 40, 30)), spin_glass(0, 30, 0.3)], ids=["lattice", "ising"])
def test_an_example_machine_runs_and_resumes_from_its_trace(tmp_path, monkeypatch, net, file):
    monkeypatch.setattr("neuronet.dynamics.loop._MOST_LOGGED_UPDATES", 1)
    machine, options = nn.load_machine(file), {"sweeps": 20, "burn_in": 1, "seed": 0}
    with pytest.raises(nn.Interrupted):
        machine.run(net, record=[nn.Trace(tmp_path / "cut.h5", events=True), CtrlC(7)], **options)
    whole, resumed = machine.run(net, **options), nn.resume(tmp_path / "cut.h5", tmp_path / "rest.h5")
    assert_same_run(resumed, whole)
    with nn.read_trace(tmp_path / "rest.h5") as trace:
        assert trace.result["joules"] == whole.costs.joules and trace.chip.same_as(machine.chip(net).network)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('kind = "analog"\ndealy = 1', "dealy.*did you mean 'delay'"),
        ('kind = "analog"\ndelay = -1e-9', "delay must be 0 or more, not -1e-09"),
        ('kind = "analog"\ndelay = [[0, -1], [1, 0]]', "delay must be 0 or more"),
        ('kind = "analog"\ndelay = "1 ns"', "delay must be a number"),
        ('kind = "analog"\nweight_mismatch = 10', "from 0 to 1"),
        ('kind = "analog"\njitter = 0.1', "periodic"),
        ('kind = "digital"\nelements = 0', "elements"),
        ('kind = "digital"\n\nelements = ', "line 3"),
        ("elements = 3", "kind"),
    ],
)
def test_a_bad_machine_file_is_named_with_its_key(tmp_path, text, cause):
    (tmp_path / "mine.toml").write_text(text + "\n")
    with pytest.raises(nn.InputError, match=f"mine.toml: .*{cause}"):
        nn.load_machine(tmp_path / "mine.toml")


def test_a_continued_run_stays_on_its_machine():
    net, machine = spin_glass(0, 20), nn.AnalogMachine(weight_mismatch=0.5, stuck=0.5)
    first = machine.run(net, sweeps=10, seed=0)
    assert_same_run(nn.simulate(net, sweeps=10, initial=first), machine.run(net, sweeps=20, seed=0))
    with pytest.raises(nn.InputError, match="was on a machine"):
        nn.simulate(spin_glass(1, 20), initial=first)


def test_running_a_chips_network_by_itself_leaves_the_machine_as_it_was():
    net, machine = spin_glass(0, 30), nn.DigitalMachine(weight_bits=2)
    nn.simulate(machine.chip(net).network, sweeps=1)
    assert_same_run(machine.run(net, seed=0), machine.run(spin_glass(0, 30), seed=0))


def test_a_machine_file_from_windows(tmp_path):
    (tmp_path / "mine.toml").write_bytes(b'\xef\xbb\xbfkind = "analog"\r\nrate_spread = [0.1, 0]\r\n')
    assert nn.load_machine(tmp_path / "mine.toml") == nn.AnalogMachine(rate_spread=np.array([0.1, 0]))


@pytest.mark.parametrize("beta", [0, 1e-4, 0.625])
def test_an_outlying_bias_does_not_use_up_the_word(beta):
    I = lattice((3, 9, 9)).I.copy()
    I[0, 0, 0] = -1e6
    held = nn.DigitalMachine(bias_bits=12).chip(nn.Network.lattice(I, beta)).network.I
    assert abs(held - (I - I.max(axis=0)))[:, 1:].max() < 0.02 and held[0, 0, 0] < -10
