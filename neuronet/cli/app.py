"""The `neuronet` command."""

import signal
import sys
from itertools import pairwise

import typer

from neuronet.cli import compare, demo, machine, paper, rap, run, scan, segment, trace
from neuronet.errors import NeuronetError

app = typer.Typer(
    help="Simulate Hopfield, Potts and Ising networks on analog and digital hardware.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (demo, run, compare, segment, paper, rap, machine, scan):
    app.command(module.__name__.rpartition(".")[2])(module.command)
app.add_typer(trace.command, name="trace")


def main() -> None:
    """A user's mistake gets one line and exit status 2."""
    if callable(signal.getsignal(signal.SIGINT)):
        # A batch system's time limit is as good a reason as Ctrl-C to save what there is.
        signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="neuronet", standalone_mode=False) or 0)
    except typer.TyperException as error:
        flags = getattr(getattr(error, "param", None), "opts", ())
        typed = [f", not {value!r}" for flag, value in pairwise(sys.argv) if flag in flags]
        message = error.format_message() + "".join(typed[-1:])
    except (NeuronetError, OSError) as error:
        message = str(error)
    except MemoryError as error:
        message = f"out of memory: {error}"
    print(f"neuronet: {message}", file=sys.stderr)
    sys.exit(2)
