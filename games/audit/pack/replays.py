"""Hands a pack's rounds to `check_round` in batches, on other cores where there are any."""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from threading import Thread
from typing import Any

from ledger.books.chain import BooksFault, ChainEntry

from . import format
from .check_rounds import check_round
from .reader import reading

BATCH = 50
# The process that reads the pack cannot keep more workers than this busy.
_MOST_PROCESSES = 3

Line = dict[str, Any]
# Plain tuples pass between processes several times faster than named ones.
Batch = list[tuple[Line, list[tuple[Any, ...]]]]
# A callback that takes each round's end time and mark, in order.
NoteMark = Callable[[str, str], None]


def usable_cores() -> int:
    """Only Linux forks safely, and a fresh process would have to load all of Django again."""
    return min(len(os.sched_getaffinity(0)), _MOST_PROCESSES) if sys.platform == "linux" else 1


@contextmanager
def replaying(cores: int, note_mark: NoteMark | None) -> Iterator[Callable[..., None]]:
    """Yield a function that queues a round and its transfers. All are checked on exit.

    A round's fault takes precedence over a later error in the block, as if the round had been
    checked at once. Use more than one core only in a process that has no threads, because it forks.
    """
    replays = _Replays(cores, note_mark)
    try:
        yield replays.add
    except Exception:
        replays.finish()
        raise
    else:
        replays.finish()
    finally:
        if replays.pool:
            replays.pool.shutdown(cancel_futures=True)


class _Replays:
    def __init__(self, cores: int, note_mark: NoteMark | None) -> None:
        self.cores, self.note_mark = cores, note_mark
        self.pool: ProcessPoolExecutor | None = None
        self.batch: Batch = []
        self.pending: deque[Future[list[tuple[str, str]]]] = deque()

    def add(self, line: Line, transfers: list[ChainEntry]) -> None:
        self.batch.append((line, list(map(tuple, transfers))))
        if len(self.batch) < BATCH:
            return
        if self.cores == 1:
            self.finish()
            return
        if not self.pool:
            fork = multiprocessing.get_context("fork")
            self.pool = ProcessPoolExecutor(self.cores, fork, _follow_parent)
        self.pending.append(self.pool.submit(_check, self.batch, bool(self.note_mark)))
        self.batch = []
        self._collect(leaving=4 * self.cores)

    def finish(self) -> None:
        self._collect(leaving=0)
        batch, self.batch = self.batch, []
        self._note(_check(batch, bool(self.note_mark)))

    def _collect(self, leaving: int) -> None:
        try:
            while len(self.pending) > leaving:
                self._note(self.pending.popleft().result())
        except BooksFault:  # Only the first fault is reported.
            self.pending.clear()
            self.batch = []
            raise

    def _note(self, marks: list[tuple[str, str]]) -> None:
        if self.note_mark:
            for at, mark in marks:
                self.note_mark(at, mark)


def _check(batch: Batch, with_marks: bool) -> list[tuple[str, str]]:
    for line, transfers in batch:
        with reading(f"round {line['id']}"):
            check_round(line, list(map(ChainEntry._make, transfers)))
    return [(line["ended_at"], format.round_mark(line)) for line, _ in batch if with_marks]


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=wait, daemon=True).start()
