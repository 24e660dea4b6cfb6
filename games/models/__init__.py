from .audit import Export, Seal
from .rounds import Deck, Round, Step, VoidRequest, Wager
from .tables import Heartbeat, Outage, Pulse, Seat, Table, table_name

__all__ = [
    "Deck",
    "Export",
    "Heartbeat",
    "Outage",
    "Pulse",
    "Round",
    "Seal",
    "Seat",
    "Step",
    "Table",
    "VoidRequest",
    "Wager",
    "table_name",
]
