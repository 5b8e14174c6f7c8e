"""Every exception that neuronet raises on purpose."""

from typing import Any


class NeuronetError(Exception):
    """The root: a failure whose message is all that the user needs."""


class InputError(NeuronetError, ValueError):
    """An argument or a file that cannot be used."""


class TraceError(NeuronetError, OSError):
    """A trace that cannot be written or read."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C. `run` is the state so far, and can be continued."""

    def __init__(self, run: Any, message: str = "interrupted") -> None:
        super().__init__(message)
        self.run = run
