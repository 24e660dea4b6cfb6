"""For commands that go through all of the books."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

_STEPS = 1000


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Rows are freed as they pass, so Python's search for cycles among them finds nothing."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@contextmanager
def progress_bar(stream: Any, label: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to tell the share that is done. Only a terminal is written to."""
    if not stream.isatty():
        yield lambda share: None
        return
    with click.progressbar(length=_STEPS, label=label, file=stream) as bar:
        yield lambda share: bar.update(int(share * _STEPS) - bar.pos)
