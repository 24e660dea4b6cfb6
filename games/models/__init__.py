from .audit import Export, Seal
from .real_cards import CardCode, CardRead, Replacement, Shoe, Source
from .rounds import Deck, Round, Step, VoidRequest, Wager
from .tables import Heartbeat, Outage, Pulse, Seat, Table, table_name

__all__ = [
    "CardCode",
    "CardRead",
    "Deck",
    "Export",
    "Heartbeat",
    "Outage",
    "Pulse",
    "Replacement",
    "Round",
    "Seal",
    "Seat",
    "Shoe",
    "Source",
    "Step",
    "Table",
    "VoidRequest",
    "Wager",
    "table_name",
]
