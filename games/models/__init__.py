from .audit import DayClose, DayTotal, Export, Seal, SealCheck
from .integrity import Bookmark, Case, Separation, Suspect, Tab, Trace, Watch
from .real_cards import CardCode, CardRead, Replacement, Shoe, Source
from .room import Bar, ChatMessage, Guest, Invitation, Mute, PrivatePolicy
from .rounds import Deck, Round, Step, VoidRequest, Wager
from .tables import Heartbeat, Outage, Pulse, Seat, Table, table_name

__all__ = [
    "Bar",
    "Bookmark",
    "CardCode",
    "CardRead",
    "Case",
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
    "Separation",
    "Shoe",
    "Source",
    "Step",
    "Suspect",
    "Tab",
    "Table",
    "Trace",
    "VoidRequest",
    "Wager",
    "Watch",
    "table_name",
]
