"""A long job's dealings with the person at the terminal: a progress bar, and Ctrl-C."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any


@contextmanager
def progress_bar(label: str, total: int, wanted: bool = True) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes how much is done. The bar appears on a terminal, after half a second."""
    began, bars = time.monotonic(), list[Any]()
    wanted = wanted and sys.stderr is not None and sys.stderr.isatty()

    def show(done: int) -> None:
        if wanted and not bars and time.monotonic() - began > 0.5:
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            bars.append((bar, bar.add_task(label, total=total, completed=done)))
            stack.enter_context(bar)
        for bar, task in bars:
            bar.update(task, completed=done)

    with ExitStack() as stack:
        yield show


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends, so that it never finds a state half updated."""
    previous = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(previous):
        yield
        return
    held = []
    signal.signal(signal.SIGINT, lambda *arguments: held.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
    if held:
        previous(*held[0])
