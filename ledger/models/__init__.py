from ..names import name_key
from .base import AppendOnly
from .books import Account, Adjustment, Entry, Transfer
from .operators import FeedWager, Launch, Operator, OperatorKey, WalletCall
from .oversight import Alert, House, LogLine
from .people import Limit, Token, User

fold = name_key  # Its public name in the first release.

__all__ = [
    "Account",
    "Adjustment",
    "Alert",
    "AppendOnly",
    "Entry",
    "FeedWager",
    "House",
    "Launch",
    "Limit",
    "LogLine",
    "Operator",
    "OperatorKey",
    "Token",
    "Transfer",
    "User",
    "WalletCall",
    "fold",
    "name_key",
]
