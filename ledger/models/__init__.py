from ..names import name_key
from .base import AppendOnly
from .books import Account, Adjustment, Entry, Transfer
from .oversight import Alert, House, LogLine
from .people import Limit, Token, User

fold = name_key  # Its public name in the first release.

__all__ = [
    "Account",
    "Adjustment",
    "Alert",
    "AppendOnly",
    "Entry",
    "House",
    "Limit",
    "LogLine",
    "Token",
    "Transfer",
    "User",
    "fold",
    "name_key",
]
