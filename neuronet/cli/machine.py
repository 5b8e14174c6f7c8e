"""`neuronet machine`."""

from typing import Annotated

import typer


def command(
    machine: Annotated[str, typer.Argument(help="analog, digital, rap, or a machine file to fill out.")],
) -> None:
    """Print a full, commented machine file to edit."""
    from neuronet.hardware.files import load_machine

    print(load_machine(machine).to_toml(), end="")
