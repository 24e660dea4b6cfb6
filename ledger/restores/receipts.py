"""Enters the deposits and withdrawals that a restore lost, from their paper receipts."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from django.db import transaction

from ..books import accounts
from ..cage.payments import receipts as cage_receipts
from ..cage.payments import unchecked, withdrawals
from ..core.money import format_money
from ..core.refusals import Invalid, Refusal
from ..core.tables import tables
from ..models import Reconciliation, Transfer, User
from ..names import name_key
from ..users import users
from . import reconciliations
from .reconciliations import Outcome

DEPOSIT, WITHDRAWAL = Transfer.Kind.DEPOSIT, Transfer.Kind.WITHDRAWAL
MOST = 20_000
# The transfer that books a lost receipt has this prefix and the receipt's reference as its key.
KEY = "restore:receipt:"


class Receipt(NamedTuple):
    # Numbers repeat after a restore, so only the two together name a receipt.
    series: str
    number: int
    kind: str
    player: str
    cashier: str
    amount: int
    method: str

    @property
    def reference(self) -> str:
        return f"{self.number}{self.series}"

    def __str__(self) -> str:
        return f"{self.reference}: {self.kind} of {format_money(self.amount)} for {self.player}"


def split(reference: str) -> tuple[str, int]:
    """Split a receipt's reference into its series and its number."""
    number, slash, series = reference.partition("/")
    return slash + series, int(number)


def entered(cage: Reconciliation) -> list[Receipt]:
    return sorted(Receipt(*row) for row in cage.draft)


def is_booked(reference: str) -> bool:
    """Return whether the receipt was in the backup, or has been booked under a new number."""
    same_number = cage_receipts.every().filter(sequence=split(reference)[1])
    in_backup = reference in map(cage_receipts.reference, same_number)
    return in_backup or Transfer.objects.filter(key=KEY + reference).exists()


def missing(cage: Reconciliation) -> list[int]:
    """Return the gaps among the entered numbers. Every number was issued, so these are missing."""
    known = {receipt.number for receipt in entered(cage) if receipt.series == cage.series}
    between = range(cage.first_receipt or 1, max(known, default=0))
    gaps = {f"{KEY}{number}{cage.series}": number for number in between if number not in known}
    booked = Transfer.objects.filter(key__in=gaps).values_list("key", flat=True)
    return sorted(gaps[key] for key in gaps.keys() - booked)


@transaction.atomic
def enter(cage_id: int, receipts: Iterable[Receipt], *, skip_known: bool = False) -> int:
    """Add them to the draft, which moves no money. Returns how many were new."""
    cage = reconciliations.lock(cage_id)
    first, drafted = cage.first_receipt or 1, {each.reference: each for each in entered(cage)}
    for receipt in receipts:
        name = f"Receipt {receipt.reference}"
        if not 0 < receipt.number < first + MOST:
            raise Invalid("bad_receipt", f"The lost receipts start at {first}. Check its number.")
        if is_booked(receipt.reference):
            clash = f"{name} is already in the books."
        elif drafted.setdefault(receipt.reference, receipt) != receipt:
            clash = f"{name} is entered with other details. Remove that one first."
        else:
            continue
        if not skip_known:
            raise Refusal("already_entered", clash)
    added, cage.draft = len(drafted) - len(cage.draft), list(drafted.values())
    cage.save()
    return added


@transaction.atomic
def remove(cage_id: int, shown: str) -> None:
    """Remove a receipt by its description, so that a stale page cannot remove a corrected one."""
    cage = reconciliations.lock(cage_id)
    kept = [receipt for receipt in entered(cage) if str(receipt) != shown]
    if len(kept) == len(cage.draft):
        why = "Nothing was removed: that receipt has been changed, removed or booked."
        raise Refusal("changed", why)
    cage.draft = kept
    cage.save()


def outcomes(cage: Reconciliation) -> list[Outcome]:
    sums: Counter[tuple[str, str]] = Counter()
    for receipt in entered(cage):
        sums[receipt.player, receipt.kind] += receipt.amount
    found = []
    for name, player in sorted(_players_of(entered(cage)).items()):
        funds = sum(player.accounts.values_list("balance", flat=True))
        found.append(Outcome(name, player, funds, sums[name, DEPOSIT], sums[name, WITHDRAWAL]))
    return found


def _players_of(receipts: list[Receipt]) -> dict[str, User]:
    named = User.objects.filter(username__in={receipt.player for receipt in receipts})
    return {player.username: player for player in named}


def find_player(name: str) -> User | None:
    return users.players().filter(operator=None, folded_name=User.objects.key_for(name)).first()


def confirm(supervisor: User, cage_id: int) -> int:
    """Book the draft, and let withdrawals be paid again. Returns how many receipts it had."""
    for outcome in outcomes(Reconciliation.objects.get(pk=cage_id)):
        # Their chips may be what the lost withdrawal was paid from.
        if outcome.player and outcome.left < sum(tables().stacks_of(outcome.player).values()):
            tables().stand_up(outcome.player)
    with transaction.atomic():
        cage = reconciliations.lock(cage_id)
        receipts = entered(cage)
        players = _players_of(receipts)
        for player in players.values():
            reconciliations.require_not_own(supervisor, player)
        accounts.lock_wallets([each.pk for each in players.values()], along_with=accounts.CAGE)
        reconciliations.confirm(supervisor, cage, list(map(str, receipts)))
        # Deposits first, so that nobody is left owing money that they paid in.
        for receipt in sorted(receipts, key=lambda receipt: receipt.kind != DEPOSIT):
            _book(supervisor, cage, players[receipt.player], receipt)
    return len(receipts)


def _book(supervisor: User, cage: Reconciliation, player: User, receipt: Receipt) -> None:
    """Book a receipt into the drawer of the cashier who issued it, where the cash really moved."""
    staff = User.objects.filter(is_staff=True, folded_name=name_key(receipt.cashier))
    taker, reason = staff.first() or supervisor, f"Receipt {receipt.reference}, lost in a restore"
    key = KEY + receipt.reference
    posting = cage_receipts.posting(taker, player, receipt.kind, receipt.amount, key, reason)
    requests, wallet = withdrawals.still_open().filter(player=player), accounts.wallet(player.pk)
    if receipt.kind == DEPOSIT:
        cage_receipts.record(taker, player, posting, receipt.method, "")
        unchecked.hold_if_needed(supervisor, player, receipt.method)
    elif request := requests.filter(amount=receipt.amount, asked_at__lte=cage.restored_at).first():
        withdrawals.record_lost_payment(taker, request, posting, receipt.method)
    else:
        for other in requests.reverse():
            if accounts.balance(wallet) < receipt.amount:
                withdrawals.decide(supervisor, other.pk, False, reason)
        if (short := receipt.amount - accounts.balance(wallet)) > 0:
            reconciliations.advance(supervisor, cage, player, short)
        cage_receipts.record(taker, player, posting, receipt.method, "")
