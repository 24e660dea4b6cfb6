"""A tournament's money: entries, refunds and prizes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.db.models import F, Q

from ledger import books
from ledger.books import Posting, accounts
from ledger.controls import persons
from ledger.controls.restrictions import Activity, require_allowed
from ledger.core import clock
from ledger.core.languages import say
from ledger.core.models import get_or_missing
from ledger.core.refusals import Forbidden, Refusal
from ledger.core.roles import Role
from ledger.models import House, Transfer, User, WalletCall
from ledger.restores import detection
from ledger.users import limits

from ..models import Entrant, Separation, Tournament
from ..tables.players import buy_ins
from . import prizes

Kind = Transfer.Kind
IN, WITHDRAWN = Entrant.Status.IN, Entrant.Status.WITHDRAWN


@contextmanager
def locked(tournament_id: int) -> Iterator[Tournament]:
    """Lock and load a tournament, and save it afterwards."""
    if detection.blocks_work():
        raise detection.Restored
    with transaction.atomic():
        rows = Tournament.objects.select_for_update(no_key=True).filter(pk=tournament_id)
        had_ended = (found := get_or_missing(rows, "tournament")).ended_at
        yield found
        if not had_ended:
            found.save()
            if found.ended_at:
                found.entrants.update(is_final=True)


def register(tournament_id: int, player: User, *, re_enter: bool = False) -> None:
    """Enter a player, unless they are in already. One who is out must ask to enter again."""
    if Role.PLAYER not in player.roles:
        raise Forbidden("forbidden", say("Staff never play."))
    found = get_or_missing(Tournament.objects.filter(pk=tournament_id), "tournament")
    earlier = list(found.entrants.filter(player=player).values_list("status", flat=True))
    if IN in earlier:
        return
    route = accounts.wallet(player.pk), accounts.prizes(found.pk)
    key, price = f"{found.subject}:{player.pk}:{len(earlier)}", found.buy_in + found.fee
    charge = Posting(key, Kind.ENTRY, *route, price, player.pk, player.pk, found.name)

    def check(now: Tournament, paid: bool) -> None:
        _require_place(now, player, re_enter)
        payer = accounts.operator(player.operator_id) if player.operator_id else ""
        accounts.lock_wallet(player.pk, along_with=payer)
        require_allowed(player, Activity.SIT)
        limits.check_buy_in(player.pk, price, clock.now())

    def take(now: Tournament, payment: list[Posting]) -> None:
        books.post([*payment, *_fee(now, player.pk, key, refund=False)])
        now.entrants.create(player=player, key=key, entered_at=clock.now())
        now.entrants.exclude(place=None).update(place=F("place") + 1)
        if not now.starts_at and _taken(now) == now.most_entrants:
            now.due_at = clock.now()

    buy_ins.pay(player, charge, lambda: locked(tournament_id), check, take)


def _taken(found: Tournament) -> int:
    return found.entrants.exclude(status=WITHDRAWN).count()


def _require_place(found: Tournament, player: User, re_enter: bool) -> None:
    if not found.takes_entries:
        raise Refusal("registration_closed", say("Registration has closed."))
    if House.objects.get().gaming_stopped:
        raise Refusal("gaming_stopped", say("The house has stopped all gaming for now."))
    own = list(found.entrants.filter(player=player))
    if any(each.is_disqualified for each in own):
        raise Forbidden("disqualified", say("You have been disqualified from this tournament."))
    if played := sum(each.status != WITHDRAWN for each in own):
        if played > found.re_entries:
            raise Refusal("no_re_entry", say("You are out, and cannot enter again."))
        if not re_enter:
            raise Refusal("re_entry_unasked", say("You are out. To pay again, ask to re-enter."))
    if _taken(found) >= found.most_entrants:
        raise Refusal("tournament_full", say("The tournament is full."))
    apart = Separation.objects.filter(Q(one=player) | Q(other=player)).values_list("one", "other")
    rivals = {*persons.accounts_of(player.pk), *(each for two in apart for each in two)}
    if found.entrants.filter(player__in=rivals - {player.pk}).exclude(status=WITHDRAWN).exists():
        # The player is not told of a separation, or who the other is.
        raise Forbidden("tournament_unavailable", say("This tournament is not open to you."))


def unregister(tournament_id: int, player: User) -> None:
    with locked(tournament_id) as found:
        if entered := list(found.entrants.filter(player=player, status=IN)):
            if found.status != Tournament.Status.REGISTERING:
                raise Refusal("already_started", say("The tournament has started."))
            refund(found, entered)


def refund(locked: Tournament, entrants: Sequence[Entrant], *, only_fees: bool = False) -> None:
    """Give back the fees, and unless `only_fees` the buy-ins too, which withdraws the entries."""
    amount = locked.fee + locked.buy_in * (not only_fees)
    fees = [fee for e in entrants for fee in _fee(locked, e.player_id, e.key, refund=True)]
    owed = [(each, amount, f"{each.key}:refund") for each in entrants]
    _pay_out(locked, Kind.ENTRY_REFUND, owed, fees)
    if not only_fees:
        Entrant.objects.filter(pk__in=[each.pk for each in entrants]).update(status=WITHDRAWN)


def award(locked: Tournament, *, final: bool = False) -> None:
    """Place those who are out, and pay them once no more entries can come. If `final`, those who
    are left are placed and paid too, by the `chips` that the caller has stored."""
    entered = list(locked.entrants.exclude(status=WITHDRAWN).select_related("player"))
    results = [
        prizes.Result(each.pk, each.out_at, each.chips or 0, each.is_disqualified)
        for each in entered
    ]
    cancelled = final and bool(locked.cancel_reason)
    due = prizes.awards(results, locked.buy_in, locked.shares, cancelled=cancelled)
    changed, payments = [], []
    for each in (each for each in entered if final or each.status != IN):
        place, prize = due[each.pk]
        prize = each.prize if locked.takes_entries else prize
        if (place, prize) != (each.place, each.prize):
            more = prize - each.prize
            each.place, each.prize = place, prize
            payments.append((each, more, each.prize_key))
            changed.append(each)
    Entrant.objects.bulk_update(changed, ["place", "prize"], 200)
    _pay_out(locked, Kind.PRIZE, payments)


def _fee(found: Tournament, player_id: int, key: str, *, refund: bool) -> list[Posting]:
    kind, order = (Kind.FEE_REFUND, -1) if refund else (Kind.FEE, 1)
    source, destination = (accounts.prizes(found.pk), accounts.fees(found.pk))[::order]
    made = Posting(f"{key}:{kind}", kind, source, destination, found.fee, player_id)
    return [made] if found.fee else []


def _pay_out(
    found: Tournament,
    kind: str,
    owed: list[tuple[Entrant, int, str]],
    first: Sequence[Posting] = (),
) -> None:
    """`owed` has each entrant, their amount, and their transfer's key."""
    owed, source = [each for each in owed if each[1]], accounts.prizes(found.pk)
    postings = [
        Posting(key, kind, source, accounts.wallet(e.player_id), n, e.player_id, None, found.name)
        for e, n, key in owed
    ]
    if postings:
        books.post([*first, *postings])
    for entrant, amount, _ in owed:
        if entrant.player.operator_id:
            WalletCall.objects.open(
                WalletCall.Type.CREDIT, entrant.player, amount, tournament_id=found.pk
            )
