"""The public path of `ledger.cage.payments.cashier`."""

from .cage.payments.cashier import (
    deposit,
    open_account,
    receipts,
    reference,
    withdraw,
)

__all__ = ["deposit", "open_account", "receipts", "reference", "withdraw"]
