from .audit import DayClose, DayTotal, Export, Seal, SealCheck
from .real_cards import CardCode, CardRead, Replacement, Shoe, Source
from .room import Bar, ChatMessage, Guest, Invitation, Mute, PrivatePolicy
from .rounds import Deck, Round, Step, VoidRequest, Wager
from .tables import Heartbeat, Outage, Pulse, Seat, Table, table_name

__all__ = [
    "Bar",
    "CardCode",
    "CardRead",
    "ChatMessage",
    "DayClose",
    "DayTotal",
    "Deck",
    "Export",
    "Guest",
    "Heartbeat",
    "Invitation",
    "Mute",
    "Outage",
    "PrivatePolicy",
    "Pulse",
    "Replacement",
    "Round",
    "Seal",
    "SealCheck",
    "Seat",
    "Shoe",
    "Source",
    "Step",
    "Table",
    "VoidRequest",
    "Wager",
    "table_name",
]
