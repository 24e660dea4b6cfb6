from .audit import Export, Seal
from .rounds import Deck, Round, Step, VoidRequest, Wager
from .tables import Outage, Pulse, Seat, Table

__all__ = [
    "Deck",
    "Export",
    "Outage",
    "Pulse",
    "Round",
    "Seal",
    "Seat",
    "Step",
    "Table",
    "VoidRequest",
    "Wager",
]
