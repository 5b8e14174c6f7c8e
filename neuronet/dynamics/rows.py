"""Recording for the methods that are not one run of binary neurons: the automata and mean field."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from neuronet.dynamics.recording import RowRecorder
from neuronet.errors import InputError
from neuronet.network.network import Network


def row_writer(
    record: RowRecorder | None, network: Network, settings: dict[str, Any], seed: int
) -> AbstractContextManager[Callable[[dict[str, Any]], None] | None]:
    if record is None:
        return nullcontext()
    if not hasattr(record, "rows"):
        raise InputError(f'for {settings["method"]}, record must be one Trace("run.h5"), not {record!r:.80}')
    return record.rows(network, settings, seed)
