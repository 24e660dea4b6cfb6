from ..names import name_key
from .base import AppendOnly
from .books import Account, Adjustment, Entry, Transfer
from .corrections import Correction, CorrectionLine, Debt, WriteOff
from .identity import Document, DocumentKey, Exclusion, Identity, LimitChange, Note, Person
from .operators import FeedWager, Launch, Operator, OperatorKey, WalletCall
from .oversight import Alert, House, LogLine
from .people import Limit, RecoveryCode, SignIn, Token, User

fold = name_key  # Its public name in the first release.

__all__ = [
    "Account",
    "Adjustment",
    "Alert",
    "AppendOnly",
    "Correction",
    "CorrectionLine",
    "Debt",
    "Document",
    "DocumentKey",
    "Entry",
    "Exclusion",
    "FeedWager",
    "House",
    "Identity",
    "Launch",
    "Limit",
    "LimitChange",
    "LogLine",
    "Note",
    "Operator",
    "OperatorKey",
    "Person",
    "RecoveryCode",
    "SignIn",
    "Token",
    "Transfer",
    "User",
    "WalletCall",
    "WriteOff",
    "fold",
    "name_key",
]
