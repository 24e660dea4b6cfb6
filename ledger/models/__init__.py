from ..names import name_key
from .base import AppendOnly
from .books import Account, Adjustment, Entry, Transfer
from .cage import CashMovement, Hold, Method, Payment, Policy, Shift, Withdrawal
from .corrections import Correction, CorrectionLine, Debt, WriteOff
from .encryption import Authenticator, DataKey
from .identity import Document, Exclusion, Identity, LimitChange, Note, Person
from .operators import FeedWager, Launch, Operator, OperatorKey, WalletCall
from .oversight import Alert, House, LogLine
from .people import Limit, RecoveryCode, SignIn, Token, User
from .restores import Checkpoint, Reconciliation

fold = name_key  # Its public name in the first release.

__all__ = [
    "Account",
    "Adjustment",
    "Alert",
    "AppendOnly",
    "Authenticator",
    "CashMovement",
    "Checkpoint",
    "Correction",
    "CorrectionLine",
    "DataKey",
    "Debt",
    "Document",
    "Entry",
    "Exclusion",
    "FeedWager",
    "Hold",
    "House",
    "Identity",
    "Launch",
    "Limit",
    "LimitChange",
    "LogLine",
    "Method",
    "Note",
    "Operator",
    "OperatorKey",
    "Payment",
    "Person",
    "Policy",
    "Reconciliation",
    "RecoveryCode",
    "Shift",
    "SignIn",
    "Token",
    "Transfer",
    "User",
    "WalletCall",
    "Withdrawal",
    "WriteOff",
    "fold",
    "name_key",
]
