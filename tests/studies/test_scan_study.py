from pathlib import Path

import numpy as np
import pytest

import neuronet
from neuronet import InputError
from neuronet.studies.scan.study import Study

LATTICE = "[network]\nsize = [4, 5]\nlabels = 3\nnoise = 0.5\n"
NETWORK = neuronet.Network.lattice(np.random.default_rng(0).normal(0, 0.5, (3, 4, 5)))


@pytest.fixture
def scan(tmp_path):
    def run(text, **options):
        (tmp_path / "study.toml").write_text(text)
        return neuronet.scan(tmp_path / "study.toml", workers=1, seed=0, **options)

    return run


def test_machines_chips_and_seeds_are_separate_axes(scan, tmp_path):
    (tmp_path / "mine.toml").write_text('kind = "analog"\nweight_mismatch = 0.5\nchip_seed = 10')
    table = scan(
        f"seeds = 2\nchips = 3\n{LATTICE}[machine]\nweight_bits = 3\n[run]\nduration = 2e-5\n"
        '[grid]\nmachine.kind = ["mine.toml", "digital"]\n"machine.delay" = ["default", 1e-6]'
    )
    assert table.dims == {"machine.kind": 2, "machine.delay": 2, "chip": 3, "seed": 2}
    analog = neuronet.AnalogMachine(weight_mismatch=0.5, chip_seed=12, delay=1e-6)
    for row, machine in enumerate((analog, neuronet.DigitalMachine(weight_bits=3))):
        run = machine.run(NETWORK, duration=2e-5, seed=1)
        assert (table["energy"][row, 1, 2, 1], table["joules"][row, 1, 2, 1]) == (
            run.energy,
            run.costs.joules,
        )
    assert len(np.unique(table["changes"][0])) > 6
    assert np.isnan(table["cycles"][0]).all()


def test_network_rule_and_timing_fields(scan):
    table = scan(
        f'{LATTICE}[timing]\nkind = "synchronous"\n[rule]\nfinal_temperature = 0.5\n'
        "[run]\nsweeps = 30\nburn_in = 10\n[grid]\nnetwork.order = {start = 1, stop = 2}\n"
        'rule.kind = ["wta", "metropolis"]\n'
        'rule.temperature = {start = 1, stop = 4, count = 3, spacing = "log"}\n'
        "timing.fraction = [0.5]"
    )
    assert table["rule.temperature"].tolist() == [1, 2, 4]
    rule = neuronet.Metropolis(neuronet.Geometric(2, 0.5, 30))
    run = neuronet.simulate(NETWORK, rule, neuronet.Synchronous(0.5), 30, seed=0, history=True)
    assert table["mean_energy"][1, 1, 1].item() == run.history.energy[11:].mean()
    assert table["settled"][:, 0].all()


def test_a_graph_is_annealed_to_its_largest_cut_and_its_file_is_watched(scan, tmp_path):
    study = 'seeds = 3\n[network]\nfile = "ring.txt"\n[run]\ntarget = -3'
    (tmp_path / "ring.txt").write_text("5 5\n1 2\n2 3\n3 4\n4 5\n5 1")
    table = scan(study, out=tmp_path / "t.h5")
    assert (table["cut"].tolist(), table["success"].tolist()) == ([4] * 3, [1] * 3)
    assert scan(f"# a comment\n{study}\n[plot]\ny = 'cut'", out=tmp_path / "t.h5").counts["done"] == 3
    (tmp_path / "ring.txt").write_text("5 5\n1 2\n2 3\n3 4\n4 5\n5 2")
    with pytest.raises(InputError, match="differs in the network file"):
        scan(study, out=tmp_path / "t.h5")


def test_the_ring_gives_the_cycles_counted_by_hand_and_records_what_does_not_fit(scan):
    table = scan('[machine]\nkind = "rap"\nnodes = 2\n[grid]\nmlp.layers = [[2, 3, 2], [9000, 9000, 9000]]')
    assert (table["forward_cycles"][0, 0], table["train_cycles"][0, 0]) == (133, 235)
    assert list(table.errors) == [1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seedz = 3", "no key 'seedz'; did you mean 'seed"),
        ("[network]\nsiez = 3", "no key 'siez'; did you mean 'size'"),
        (LATTICE + "[grid]\nrule.temperatur = [1]", "did you mean 'temperature'"),
        (LATTICE + "[grid]\nrules.temperature = [1]", "did you mean 'rule'"),
        (LATTICE + "[grid]\nbeta = [1]", "section.key"),
        (LATTICE + "[grid]\nnetwork.beta = 1", "must be a list"),
        (LATTICE + "[grid]\nnetwork.order = [1, 3]", "order must be"),
        (LATTICE + "[grid]\ntiming.delay = [1]", "no key 'delay'"),
        (LATTICE + '[machine]\nkind = "analog"\n[grid]\nmachine.delay = [0, -1]', "delay must be 0 or more"),
        (LATTICE + '[machine]\nkind = "analog"\nweight_bits = 3', "no key 'weight_bits'"),
        (LATTICE + '[machine]\nkind = "analog"\n[timing]\nkind = "chromatic"', "its own timing"),
        (LATTICE + '[machine]\nkind = "rap"', "does not apply"),
        (LATTICE + "[run]\nduration = 1", "needs a .machine"),
        (LATTICE + "[plot]\ny = 'energi'", "y must be one of"),
        ("chips = 2\n" + LATTICE, "needs an analog machine"),
        (LATTICE + "[grid]\nrun.sweeps = {start = 1, stop = 1_000_000_000_000}", "at most 10,000,000"),
        ('[network]\nfile = "absent.npz"', "no network file"),
        ("format = 2", "newer neuronet"),
        ("[network", "must be TOML"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(scan, tmp_path, text, message):
    with pytest.raises(InputError, match=f"study.toml: .*{message}"):
        scan(text, out=tmp_path / "t.h5")
    assert not (tmp_path / "t.h5").exists()


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[2].glob("sims/*.toml")), ids=lambda path: path.stem
)
def test_the_examples_give_what_they_plot(path):
    study = Study(path)
    assert set(study.y) <= set(study({axis: values[-1] for axis, values in study.grid.items()}, 0))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[rule]\ntemperature = [1, 2]", r"belongs in \[grid\]"),
        ('[machine]\nkind = "analog"\n[run]\nduration = 1e-12', "less than one sweep"),
        ("[run]\nsweeps = 10\nburn_in = 50", "burn_in"),
        ('[plot]\ny = "success"', "needs target"),
    ],
)
def test_sections_that_do_not_fit_together_are_refused(tmp_path, text, cause):
    (tmp_path / "study.toml").write_text(f"[network]\nsize = 4\n{text}\n")
    with pytest.raises(InputError, match=cause):
        neuronet.scan(tmp_path / "study.toml")
