from .base import AppendOnly
from .books import Account, Adjustment, Entry, Transfer
from .oversight import Alert, House, LogLine
from .people import Limit, Token, User, fold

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
]
