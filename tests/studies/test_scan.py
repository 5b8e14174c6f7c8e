import csv
import threading
from fractions import Fraction
from functools import partial

import h5py
import numpy as np
import pytest
import xarray
from scipy import stats

import neuronet
from neuronet import InputError, Interrupted
from neuronet.plots.scan import error_bars
from neuronet.studies.scan import read_scan
from neuronet.studies.scan.fingerprint import fingerprint

scan = partial(neuronet.scan, workers=1)
GRID = {"a": [1, 2, 3], "b": [0.5, 0.25]}


def product(point, seed):
    return {"product": point["a"] * point["b"], "draw": np.random.default_rng(seed).random()}


def test_a_grid_opens_in_xarray_with_seeds_paired_across_points(tmp_path):
    grid = GRID | {"name": ["x", "é"], "on": [False, True], "layers": [(2, 3), None]}
    scan(product, grid, seeds=2, seed=7, out=tmp_path / "t.h5")
    with xarray.open_dataset(tmp_path / "t.h5") as data:
        assert data["product"].dims == (*grid, "seed")
        assert data["product"].sel(a=3, b=0.25, name="é", on=True, layers="None", seed=8) == 0.75
        assert (data["draw"].sel(seed=8) == np.random.default_rng(8).random()).all()
    assert read_scan(tmp_path / "t.h5")["on"].dtype == bool


def test_a_list_of_points_lies_along_one_dimension(tmp_path):
    scan(product, [{"a": 2, "b": 3}, {"b": 5, "a": 4}], out=tmp_path / "t.h5")
    with xarray.open_dataset(tmp_path / "t.h5") as data:
        assert data["product"].values.tolist() == [[6], [20]]
        assert data["product"].coords["b"].values.tolist() == [3, 5]
    assert [(row["a"], row["product"]) for row in read_scan(tmp_path / "t.h5").rows()] == [(2, 6), (4, 20)]


def test_failures_are_recorded_and_tried_again(tmp_path, caplog):
    def fragile(point, seed):
        if point["case"] == 3:
            return 1 / (tmp_path / "mended").exists()
        return [{"x": 1}, {"x": "text"}, {"case": 1}][point["case"]]

    scan(fragile, {"case": range(4)}, out=tmp_path / "t.h5")
    errors = read_scan(tmp_path / "t.h5").errors
    assert "must be a number" in errors[1] and "already a column" in errors[2]
    assert errors[3] == "ZeroDivisionError: division by zero"
    assert "3 of 4 runs failed; at case=1" in caplog.text
    (tmp_path / "mended").touch()
    table = scan(fragile, {"case": range(4)}, out=tmp_path / "t.h5")
    assert (sorted(table.errors), table["value"][3, 0], table["x"][0, 0]) == ([1, 2], 1, 1)


def test_an_interrupted_scan_makes_only_the_missing_runs(tmp_path):
    calls = []

    def counted(point, seed):
        calls.append(seed)
        if len(calls) == 5:
            raise KeyboardInterrupt
        return product(point, seed)

    options = {"seeds": 2, "out": tmp_path / "t.h5", "version": "1"}
    with pytest.raises(Interrupted) as stop:
        scan(counted, GRID, **options)
    assert (
        stop.value.run.counts == read_scan(tmp_path / "t.h5").counts == {"pending": 8, "done": 4, "failed": 0}
    )
    table = scan(counted, GRID, **options)
    assert len(calls) == 13
    assert list(table.rows()) == list(scan(product, GRID, seeds=2, seed=calls[0]).rows())
    assert [path.name for path in tmp_path.iterdir()] == ["t.h5"]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"points": GRID | {"a": [1, 2, 4]}}, "the values of a"),
        ({"points": dict(reversed(GRID.items()))}, "the axes"),
        ({"seeds": 2}, "seeds"),
        ({"seed": 1}, "seed"),
        ({"function": lambda point, seed: 1}, "the function"),
    ],
)
def test_a_changed_scan_is_refused_and_the_table_kept(tmp_path, change, named):
    first = {"function": product, "points": GRID, "seed": 0, "out": tmp_path / "t.h5"}
    scan(**first)
    before = first["out"].read_bytes()
    with pytest.raises(InputError, match=f"differs in {named}"):
        scan(**first | change)
    assert first["out"].read_bytes() == before
    assert list(scan(**first | change, force=True).rows()) == list(read_scan(first["out"]).rows())


def test_other_files_and_newer_tables_are_left_alone(tmp_path):
    (tmp_path / "mine.h5").write_text("mine")
    with pytest.raises(InputError, match="not the table of a scan"):
        scan(product, GRID, out=tmp_path / "mine.h5")
    assert (tmp_path / "mine.h5").read_text() == "mine"
    scan(product, GRID, out=tmp_path / "t.h5")
    with h5py.File(tmp_path / "t.h5", "r+") as file:
        file.attrs["format_version"] = 2
    with pytest.raises(InputError, match="newer neuronet"):
        scan(product, GRID, out=tmp_path / "t.h5")


def test_two_scans_cannot_share_a_table(tmp_path):
    table = scan(lambda *_: scan(product, GRID, out=tmp_path / "t.h5"), {}, out=tmp_path / "t.h5")
    assert "still going" in table.errors[0]


def test_a_fingerprint_follows_what_a_function_reads_and_nothing_else():
    def of(beta=0.5, factor=2, padding="", used=False):
        names = {"__name__": "notebook", "net": neuronet.Network.lattice(np.zeros((2, 3, 3)), beta)}
        helper = f"def helper(x): return {factor} * x"
        exec(f"{padding}{helper}\ndef f(point, seed): return [helper(net.beta) for _ in 'a']", names)
        if used:
            neuronet.simulate(names["net"], sweeps=1)
        return fingerprint(names["f"])

    assert of() == of(padding="# a comment\nbeta = 1\n") == of(used=True)
    assert len({of(), of(beta=0.6), of(factor=3)}) == 3


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ({"a": range(10**6), "b": range(10**9)}, "at most 10,000,000 runs"),
        ({"a": 3}, "must be a list"),
        ({"a": "text"}, "must be a list"),
        ({"a": []}, "must be a list"),
        ({"seed": [1]}, "already a column"),
        ({"a/b": [1]}, "has no '/'"),
        ([{"a": 1}, {"b": 1}], "point 1 has the keys"),
        ([1, 2], "points must be a grid"),
    ],
)
def test_bad_points_are_refused(points, message):
    with pytest.raises(InputError, match=message):
        scan(product, points)


def test_what_cannot_travel_is_named():
    lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be sent to workers.*lock"):
        neuronet.scan(lambda *_: lock.locked(), GRID, workers=2)


def test_text_in_csv_cells_stays_text(tmp_path):
    table = scan(lambda point, seed: -1.5, {"name": ["=1+1", "@a", "-b", 'c,"d']}, seed=0)
    table.to_csv(tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["name"] for row in rows] == ["'=1+1", "'@a", "'-b", 'c,"d']
    assert {row["value"] for row in rows} == {"-1.5"}
    with pytest.raises(InputError, match="exists"):
        table.to_csv(tmp_path / "t.csv")


def test_error_bars_are_students_intervals():
    table = scan(product, GRID, seeds=5, seed=0)
    draws = [np.random.default_rng(seed).random() for seed in range(5)]
    expected = stats.ttest_1samp(draws, 0).confidence_interval()
    axes = error_bars(table, "draw").axes[0]
    assert (axes.get_xlabel(), axes.get_legend_handles_labels()[1]) == ("a", ["b = 0.5", "b = 0.25"])
    np.testing.assert_allclose(axes.collections[0].get_segments()[2], [(3, end) for end in expected])


def test_more_seeds_on_the_same_chips_do_not_narrow_the_spread_of_chips():
    table = scan(lambda point, seed: point["chip"] ** 2, {"chip": range(4), "a": [1]}, seeds=50)
    expected = stats.ttest_1samp([0, 1, 4, 9], 0).confidence_interval()
    np.testing.assert_allclose(np.ravel(table.mean("value")), [3.5, *expected])


@pytest.mark.parametrize("make", [lambda k: neuronet.MLP([2, 2], seed=k), Fraction, stats.norm])
def test_a_fingerprint_sees_inside_any_object(make):
    assert fingerprint(make(1)) == fingerprint(make(1)) != fingerprint(make(2))


def test_each_run_has_its_own_copy_of_the_point():
    table = neuronet.scan(lambda point, _: point["bag"].pop(), {"bag": [[1, 2]]}, seeds=3, workers=1)
    assert table["value"].tolist() == [[2, 2, 2]]


def test_a_share_of_successes_has_wilsons_interval():
    table = neuronet.scan(lambda point, seed: seed < point["n"], {"n": [0, 3, 5]}, seeds=5, seed=0, workers=1)
    expected = [stats.binomtest(n, 5).proportion_ci(method="wilson") for n in (0, 3, 5)]
    np.testing.assert_allclose(np.transpose(table.mean("value")[1:]), expected)
