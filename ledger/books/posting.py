"""The only writer of money.

Plain SQL, a statement for each table: every chip comes through here, and the ORM would take
three times as long.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from operator import attrgetter
from typing import NamedTuple, TypeVar

from django.db import connection, transaction
from django.db.models import Model, QuerySet

from ..core import clock
from ..core.db import sql
from ..core.languages import mark, say
from ..core.money import show_money
from ..core.refusals import Invalid, Refusal
from .accounts import kind_of
from .chain import ChainEntry, utc_text
from .models import Account, Transfer

# Far inside a 64-bit balance, and exact as a JavaScript or spreadsheet number.
MAX_TRANSFER = 10**15 - 1
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_KINDS = frozenset(Transfer.Kind.values)
Row = TypeVar("Row", bound=Model)


class Posting(NamedTuple):
    key: str
    kind: str
    source: str
    destination: str
    amount: int
    player_id: int | None = None
    actor_id: int | None = None
    reason: str = ""
    table_id: int | None = None
    round_id: int | None = None


class Posted(NamedTuple):
    # One for each posting, in order.
    transfer_ids: list[int]
    at: datetime
    # The new balance of every account that the postings name.
    balances: dict[str, int]


@dataclass(slots=True)
class _Locked:
    id: int
    balance: int
    sequence: int
    head: str
    stamp_us: int


def caller_key(user_id: int, key: str) -> str:
    """Scope a caller's idempotency key, so that two callers can never clash."""
    return f"user:{user_id}:{key}"


def post(postings: Sequence[Posting], batch: sql.Batch | None = None) -> Posted:
    """Post all of these transfers, in order, or none.

    A posting that has been made before is not made again. A refusal rolls back the caller's
    transaction too. Given a batch, it leaves the entries and the new balances in it, and the caller
    must send it in the same transaction, before anything reads or posts to those accounts.
    """
    for posting in postings:
        _check(posting)
    if not postings or len({posting.key for posting in postings}) < len(postings):
        raise ValueError("there must be at least one posting, and each needs a key of its own")
    if batch and not connection.in_atomic_block:
        raise ValueError("a batch must be sent in the transaction that fills it")
    with transaction.atomic(savepoint=False):
        locked = _lock({name for p in postings for name in (p.source, p.destination)})
        # Take the time after locking, and never go backwards, so that time and sequence agree.
        now_us = (clock.now() - _EPOCH) // _MICROSECOND
        stamp_us = max(now_us, *[account.stamp_us for account in locked.values()])
        at = _EPOCH + stamp_us * _MICROSECOND
        new_ids = _insert_transfers(postings, locked, at)
        ids = [new_ids.get(p.key) or _first_result(p) for p in postings]
        if new_ids:
            new = [(new_ids[p.key], p) for p in postings if p.key in new_ids]
            writes = batch or sql.Batch()
            writes.add(_entries(new, locked, at), _new_heads(locked, stamp_us))
            if batch is None:
                writes.send()
    return Posted(ids, at, {name: account.balance for name, account in locked.items()})


def first_request(
    earlier: QuerySet[Row], describe: Callable[[Row], str], /, **content: object
) -> Row | None:
    """Make a request idempotent: return the row that its key already made, if there is one.

    `earlier` selects by the key. `content` has the attributes that a repeat must share with that
    row, with `__` to follow a relation. If one differs, the refusal names the first request.
    """
    if (first := earlier.first()) is None:
        return None
    for name, value in content.items():
        if attrgetter(name.replace("__", "."))(first) != value:
            raise _key_reused(describe(first))
    return first


def _key_reused(first: str) -> Refusal:
    why = mark("An earlier request went through: {first}. This one differs, and was not made.")
    return Refusal("key_reused", say(why, first=first))


def already_posted(posting: Posting) -> int | None:
    """Return the id of the transfer that this posting made, if it has been sent before."""
    if not sql.exists(Transfer, key=posting.key):
        return None
    content = posting._asdict()
    content |= {f"{side}__name": content.pop(side) for side in ("source", "destination")}
    earlier = Transfer.objects.filter(key=posting.key).select_related("source", "destination")
    first = first_request(earlier, _describe, **content)
    return first.pk if first else None


def _describe(transfer: Transfer) -> str:
    return say("a transfer of {amount}", amount=show_money(transfer.amount))


def _first_result(posting: Posting) -> int:
    transfer_id = already_posted(posting)
    if transfer_id is None:
        raise _key_reused(say("a transfer"))
    return transfer_id


def _check(posting: Posting) -> None:
    if type(posting.amount) is not int or not 0 < posting.amount <= MAX_TRANSFER:
        raise Invalid("bad_amount", f"An amount must be a whole number from 1 to {MAX_TRANSFER}.")
    if posting.kind not in _KINDS or posting.source == posting.destination:
        raise ValueError(f"not a transfer: {posting}")


def _lock(names: set[str]) -> dict[str, _Locked]:
    # In id order, so that two callers cannot deadlock. SQLite's transaction is its lock.
    lock = " FOR NO KEY UPDATE" if connection.vendor == "postgresql" else ""
    select = sql.with_rows(
        "SELECT name, id, balance, sequence, head, stamp_us FROM ledger_account"
        " WHERE name IN ({}) ORDER BY id" + lock,
        [(name,) for name in names],
    )
    locked = {name: _Locked(*row) for name, *row in sql.run(*select)}
    if unknown := names - locked.keys():
        raise Account.DoesNotExist(f"no account is named {min(unknown)}")
    return locked


def _insert_transfers(
    postings: Sequence[Posting], locked: dict[str, _Locked], at: datetime
) -> dict[str, int]:
    stored_at = sql.stored_time(at)
    insert = sql.with_rows(
        "INSERT INTO ledger_transfer (at, key, kind, source_id, destination_id, amount,"
        " player_id, actor_id, reason, table_id, round_id) VALUES {}"
        " ON CONFLICT (key) DO NOTHING RETURNING key, id",
        [
            (stored_at, p.key, str(p.kind), locked[p.source].id, locked[p.destination].id, *p[4:])
            for p in postings
        ],
    )
    return dict(sql.run(*insert))


def _entries(
    new: list[tuple[int, Posting]], locked: dict[str, _Locked], at: datetime
) -> sql.Statement:
    """Return the statement that inserts the entries, and advance the accounts in `locked`."""
    stored_at, text_at = sql.stored_time(at), utc_text(at)
    rows = []
    for transfer_id, p in new:
        held = locked[p.source].balance
        if held < p.amount and kind_of(p.source) not in Account.MAY_OWE:
            raise _insufficient(kind_of(p.source), held, p.amount)
        about = (text_at, p.table_id, p.round_id, p.player_id, p.actor_id, p.reason)
        sides = (p.source, p.destination, -p.amount), (p.destination, p.source, p.amount)
        for name, other, amount in sides:
            account = locked[name]
            account.sequence += 1
            account.balance += amount
            place = (account.sequence, amount, account.balance, transfer_id)
            entry = ChainEntry._make((name, *place, p.key, p.kind, other, *about))
            account.head = entry.hash_after(account.head)
            rows.append((account.id, *place, stored_at, account.head))
    return sql.with_rows(
        "INSERT INTO ledger_entry (account_id, sequence, amount, balance_after, transfer_id, at,"
        " hash) VALUES {}",
        rows,
    )


def _insufficient(kind: str, held: int, amount: int) -> Refusal:
    sums = {"held": show_money(held), "amount": show_money(amount)}
    if kind == Account.Kind.WALLET:
        why = say("The wallet holds {held}, which does not cover {amount}.", **sums)
    else:
        why = "The {kind} holds {held}, which does not cover {amount}.".format(kind=kind, **sums)
    return Refusal("insufficient_funds", why)


def _new_heads(locked: dict[str, _Locked], stamp_us: int) -> sql.Statement:
    return sql.with_rows(
        "UPDATE ledger_account SET balance = v.column2, sequence = v.column3, head = v.column4,"
        " stamp_us = v.column5 FROM (VALUES {}) AS v WHERE id = v.column1",
        [(a.id, a.balance, a.sequence, a.head, stamp_us) for a in locked.values()],
    )
