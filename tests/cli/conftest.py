import sys

import pytest

from neuronet.cli.app import main


@pytest.fixture
def neuronet(monkeypatch, capsys, tmp_path):
    """Runs a command line in an empty folder, and returns its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["neuronet", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run
