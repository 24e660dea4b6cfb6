"""What became of players' attempts to move, or to see whose turn it is, in this web process.

Only a 503 counts as a failure. It is never the caller's doing, so nobody can buy time with one.
"""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

from games.tables.engine.outages import Span
from ledger.core import clock

_PLAY = re.compile(r"(?:POST /api/v1/tables/([0-9]{1,15})/moves|GET /api/v1/tables/([0-9]{1,15}))/")
# Most moves are answered sooner, and are not worth a report.
SLOW = timedelta(seconds=0.25)


@dataclass(eq=False)
class Attempt:
    table_id: int
    since: datetime
    # Of the answer.
    status: int = 0


class Attempts:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: set[Attempt] = set()
        self._failed: dict[int, Span] = {}

    @contextmanager
    def watching(self, method: str, path: str) -> Iterator[Attempt]:
        """Wraps a request from its last byte to its answer. The caller sets the `status`."""
        found = _PLAY.fullmatch(f"{method} {path}")
        attempt = Attempt(int(found[1] or found[2]) if found else 0, clock.now())
        if found:
            with self._lock:
                self._open.add(attempt)
        try:
            yield attempt
        finally:
            if found and attempt.status == 503:
                self.add_failure(attempt.table_id, (attempt.since, clock.now()))
            with self._lock:
                self._open.discard(attempt)

    def add_failure(self, table_id: int, span: Span) -> None:
        with self._lock:
            moments = *span, *self._failed.get(table_id, ())
            self._failed[table_id] = min(moments), max(moments)

    @contextmanager
    def reporting(self) -> Iterator[tuple[dict[int, datetime], dict[int, Span]]]:
        """By table: since when a request has waited, and when requests failed.

        The failures are forgotten unless the block raises.
        """
        long_ago = clock.now() - SLOW
        with self._lock:
            slow = sorted((a.since, a.table_id) for a in self._open if a.since < long_ago)
            failed, self._failed = self._failed, {}
        try:
            yield {table_id: since for since, table_id in reversed(slow)}, failed
        except BaseException:
            for table_id, span in failed.items():
                self.add_failure(table_id, span)
            raise
