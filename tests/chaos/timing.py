"""The timed checks. Each compares a measure with a control from the same run.

So a slow machine gets more time, while a stall that only the fault causes is still a breach.
"""

import math
import statistics
from collections import defaultdict
from typing import NamedTuple

# The limits on a fast machine, in seconds.
MOVE_UNDER_PRESSURE, MOVE_WITHOUT_REDIS, PAGE_WITHOUT_REDIS = 1, 2, 4
MEDIAN_RATIO = 2


def limit(seconds, control):
    """Extend a limit for a slow machine. `control` is the same measure, taken with no fault.

    Half of the limit is for Feltbook's own timers, which take as long on any machine. The rest is
    for work, which may take three times the control. A control that never ended extends nothing.
    """
    return max(seconds, seconds / 2 + 3 * control) if math.isfinite(control) else seconds


def late(took, allowed, when):
    """`took` gives the seconds until each thing was seen working."""
    for name, seconds in took.items():
        if seconds > allowed:
            yield f"{name} stalled for {seconds:.1f} s {when}, and the limit is {allowed:.1f} s"


class Pace(NamedTuple):
    """The seconds that each move took at a table which the pressure should not affect."""

    pressed: list
    # The controls: the same table just before, and a table in the other web process meanwhile.
    before: list
    elsewhere: list

    def is_held_up(self):
        """A stall that both processes share would hide in `elsewhere`, so the slowest move is
        compared only with `before`."""
        pressed, *controls = map(statistics.median, self)
        slowest_allowed = limit(MOVE_UNDER_PRESSURE, max(self.before))
        return pressed > MEDIAN_RATIO * max(controls) or max(self.pressed) > slowest_allowed

    def __str__(self):
        pressed, before, elsewhere = (f"{1000 * statistics.median(each):.1f} ms" for each in self)
        return (
            f"{len(self.pressed)} moves, median {pressed} ({before} before, {elsewhere} elsewhere),"
            f" slowest {1000 * max(self.pressed):.0f} ms ({1000 * max(self.before):.0f} ms before)"
        )


class Stretch(NamedTuple):
    """How promptly the moves of a period were answered, and shown on the table's pages."""

    moves: int
    slowest_move: float
    slowest_page: float

    @classmethod
    def measure(cls, began, ended, moves, feeds):
        made = [move for move in moves if began <= move.sent_at < ended and move.version]
        watchers = defaultdict(list)
        for feed in feeds:
            watchers[feed.table].append(feed.seen)
        lags = [
            next((at for version, at in seen if version >= move.version), math.inf)
            - move.answered_at
            for move in made
            for seen in watchers[move.table]
        ]
        slowest = max((move.answered_at - move.sent_at for move in made), default=0)
        return cls(len(made), slowest, max(lags, default=0))

    def breaches(self, control, when):
        if not self.moves:
            yield f"no move was taken {when}"
        for name, seconds, allowed in (
            ("a move", self.slowest_move, limit(MOVE_WITHOUT_REDIS, control.slowest_move)),
            ("a page", self.slowest_page, limit(PAGE_WITHOUT_REDIS, control.slowest_page)),
        ):
            yield from late({name: seconds}, allowed, when)

    def __str__(self):
        return (
            f"{self.moves} moves, the slowest {self.slowest_move:.2f} s,"
            f" pages at most {self.slowest_page:.2f} s behind"
        )
