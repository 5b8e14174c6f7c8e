import json
import subprocess
import sys

import pytest
from PIL import Image

from neuronet import RingMachine, load_machine
from neuronet.traces.ring import read_timeline


def test_json_reports_the_case_counted_by_hand(neuronet):
    status, out, _ = neuronet("rap --layers 2,3,2 --nodes 2 --patterns 100 --forward-patterns 3 --json")
    report = json.loads(out)
    assert (status, report["forward_cycles"], report["train_cycles"]) == (0, 133, 235)
    assert (report["mcps"], report["mcups"]) == (12 * 16 / 133, 12 * 16 / 235)
    assert report["cycles"] == 100 * 235 + 3 * 133


def test_the_text_report_and_the_chart(neuronet):
    _, out, _ = neuronet("rap --layers 2,3,2 --nodes 2 --plot chart.png")
    assert "235 cycles a pattern" in out
    assert ["total", "175.5", "8", "31", "11", "9.5", "235"] in map(str.split, out.splitlines())
    with Image.open("chart.png") as chart:
        stall_colour = (0xCC, 0x79, 0xA7)
        assert {colour: count for count, colour in chart.convert("RGB").getcolors(10**6)}[stall_colour] > 2000


def test_a_trace_is_replaced_only_by_force(neuronet):
    assert neuronet("rap --layers 2,3,2 --nodes 2 --trace ring.h5")[0] == 0
    assert "--force" in neuronet("rap --layers 2,3,2 --nodes 1 --trace ring.h5")[2]
    assert read_timeline("ring.h5").end_cycle.max() == 235
    assert neuronet("rap --layers 2,3,2 --nodes 1 --trace ring.h5 --force")[0] == 0
    assert read_timeline("ring.h5").node.max() == 0


def test_a_scaling_table_marks_what_does_not_fit_and_names_its_baseline(neuronet):
    line = "rap --layers 3000,3000 --nodes 1,2,4,8"
    _, out, _ = neuronet(f"{line} --plot scaling.svg")
    assert out.count("does not fit") == 2
    assert "over 3 nodes" in out
    report = json.loads(neuronet(f"{line} --json")[1])
    assert report["baseline_nodes"] == 3
    assert [row["fits"] for row in report["scaling"]] == [False, False, True, True]


def test_the_printed_machine_file_can_be_edited_and_used(neuronet, tmp_path):
    text = neuronet("machine rap")[1]
    (tmp_path / "mine.toml").write_text(text.replace("divide_cycles = 35", "divide_cycles = 45"))
    assert load_machine("mine.toml") == RingMachine(divide_cycles=45)
    out = neuronet("rap --layers 2,3,2 --nodes 2 --machine mine.toml --json")[1]
    assert json.loads(out)["forward_cycles"] == 143


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--layers 9,9 --nodes 0", "nodes must be greater than or equal to 1, not 0"),
        ("--layers 9,9 --nodes 4,-1", "not -1"),
        ("--layers 9,x", "--layers takes whole numbers"),
        ("--layers 9", "layers must list 2"),
        ("--layers 9,9 --patterns -5", "--patterns must be"),
        ("--layers 50000,50000", "does not fit in memory"),
        ("--layers 50000,50000 --nodes 1,2", "does not fit in memory"),
        ("--layers 9,9 --nodes 1,2 --trace t.h5", "--trace needs one number of nodes"),
        ("--layers 9,9 --nodes 16384 --plot t.png", "word by word"),
        ("--layers 9,9 --machine none.toml", "no file 'none.toml'"),
    ],
)
def test_a_mistake_gets_one_line(neuronet, options, message):
    status, out, error = neuronet(f"rap {options}")
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert message in error


def test_pricing_a_job_imports_nothing_heavy():
    script = (
        "import sys, neuronet; neuronet.RingMachine().cost([9, 9]);"
        "print({'numba', 'h5py', 'matplotlib', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
