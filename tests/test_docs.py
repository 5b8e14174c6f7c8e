"""The manual's examples run, its links lead somewhere, and its reference is complete."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import typer

import neuronet
from neuronet.cli.app import app, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def read(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", read(page))
    assert not [link for link in links if not (page.parent / link).exists()]


@pytest.mark.parametrize("page", [page for page in PAGES if "```" in read(page)], ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    """Runs the `python` blocks, and the `$ neuronet` lines of `console` blocks, in order."""
    for folder in ("hardware", "traces", "sims"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, block in re.findall(
        r"^```(python|console)\n(.*?)^```", read(page), re.DOTALL | re.MULTILINE
    ):
        if language == "python":
            exec(compile(block, os.fspath(page), "exec"), names)
            continue
        for line in re.findall(r"^\$ (neuronet .*)", block, re.MULTILINE):
            monkeypatch.setattr(sys, "argv", shlex.split(line, comments=True))
            with pytest.raises(SystemExit) as ended:
                main()
            assert ended.value.code == 0, line


def test_the_reference_has_every_public_name_and_command():
    page = read(ROOT / "docs/reference.md")
    assert not [name for name in neuronet.__all__ if not re.search(rf"`{name}\b", page)]
    assert not [name for name in typer.main.get_command(app).commands if f"`neuronet {name}" not in page]


@pytest.mark.parametrize("machine", [neuronet.AnalogMachine, neuronet.DigitalMachine])
def test_the_hardware_page_has_every_field(machine):
    assert not [name for name in machine.model_fields if f"`{name}`" not in read(ROOT / "docs/hardware.md")]
