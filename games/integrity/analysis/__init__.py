"""Finds collusion in round records. It knows no database or clock. See docs/collusion.md.

    if evidence := weigh(record):           # needs nothing but the record
        add(sums, evidence)                 # changes only `evidence.keys`
        findings(sums, evidence.keys)

`sums` maps keys to plain JSON. It need hold only `evidence.keys`, less any that are new; with
`related(sums, keys)` too, a ring is found whole though only some of it has just played. Add each
round once, in the order of ending. How rounds are batched makes no difference to the sums.
"""

from .evidence import Evidence, weigh, weigh_hand
from .finding import Finding, Latest
from .keys import Sums, key_of, players_of
from .sums import add
from .verdicts import findings, related

__all__ = [
    "Evidence",
    "Finding",
    "Latest",
    "Sums",
    "add",
    "findings",
    "key_of",
    "players_of",
    "related",
    "weigh",
    "weigh_hand",
]
