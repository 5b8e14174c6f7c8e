"""Options and output that the commands share."""

import json
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from neuronet import saving
from neuronet.errors import InputError

Seed = Annotated[int | None, typer.Option(help="Makes the result repeatable. By default one is drawn.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Force = Annotated[bool, typer.Option("--force", help="Replace a trace or other data that exists.")]
TraceFile = Annotated[Path | None, typer.Option("--trace", metavar="FILE", help="Write an HDF5 trace.")]
PlotFile = Annotated[Path | None, typer.Option("--plot", metavar="FILE", help="Save a figure.")]


def option(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_json(report: dict[str, Any]) -> None:
    """Strict JSON: arrays become lists, and NaN and infinities null."""
    print(json.dumps(_plain(report), default=str))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    # Wide enough never to cut a figure short; users' names are not markup.
    Console(markup=False, highlight=False, emoji=False, width=1000).print(table)


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Before any work: each output has a folder, and is neither an input nor another output."""
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path} is already an input or an output of this command; choose another name")
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a file")
        if not path.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        taken.add(path.resolve())


def refuse_existing(path: Path, force: bool) -> None:
    saving.refuse_existing(path, force, "name with --out", "--force")


def numbers(flag: str, text: str, kind: type = int) -> list[Any]:
    try:
        return [kind(part) for part in text.split(",")]
    except ValueError:
        wanted = "whole numbers" if kind is int else "numbers"
        raise InputError(f"{flag} takes {wanted} with commas between them, not {text!r}") from None


def check_figure(path: Path | None) -> None:
    if path and path.suffix.lower() not in (".png", ".pdf", ".svg", ".jpg"):
        raise InputError(f"a figure's name must end in .png, .pdf, .svg or .jpg, not {path.name!r}")
