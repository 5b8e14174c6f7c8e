"""The `neuronet` command."""

import sys
from importlib import import_module
from importlib.util import find_spec

import typer

from neuronet.errors import NeuronetError

COMMANDS = ("demo", "run", "compare", "segment", "paper", "rap", "machine", "trace", "scan")

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def root() -> None:
    """Simulate Hopfield, Potts and Ising networks on analog and digital hardware."""


for name in COMMANDS:
    if find_spec(f"neuronet.cli.{name}"):
        command = import_module(f"neuronet.cli.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)


def main() -> None:
    try:
        app(prog_name="neuronet")
    except (NeuronetError, OSError) as error:
        print(f"neuronet: {error}", file=sys.stderr)
        sys.exit(2)
