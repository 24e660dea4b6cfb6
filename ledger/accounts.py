"""The public path of `ledger.books.accounts`."""

from .books.accounts import (
    ADJUSTMENTS,
    CAGE,
    balance,
    commission,
    house,
    kind_of,
    lock_wallet,
    lock_wallets,
    open_house_accounts,
    open_seat,
    open_table,
    open_wallet,
    seat,
    wagers,
    wallet,
)

__all__ = [
    "ADJUSTMENTS",
    "CAGE",
    "balance",
    "commission",
    "house",
    "kind_of",
    "lock_wallet",
    "lock_wallets",
    "open_house_accounts",
    "open_seat",
    "open_table",
    "open_wallet",
    "seat",
    "wagers",
    "wallet",
]
