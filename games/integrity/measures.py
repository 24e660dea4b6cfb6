"""What a supervisor can do about a case. Each needs a reason, and goes into the staff log."""

from collections.abc import Collection, Mapping
from itertools import combinations
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from ledger.books import accounts
from ledger.cage.corrections import corrections
from ledger.cage.payments import unchecked
from ledger.controls import holds, oversight, persons
from ledger.core import clock
from ledger.core.refusals import Forbidden, Invalid, Refusal
from ledger.models import Alert, Correction, LogLine, User
from ledger.users import users

from ..lobby import parting
from ..models import Case, Separation, Suspect
from ..tables.players import seats
from . import cases, counters, losses
from .cases import listed

Status = Case.Status
# Ids of players whom the case names. None is all of them.
Chosen = Collection[int] | None


@transaction.atomic
def hold(supervisor: User, case_id: int, reason: str, players: Chosen = None) -> list[User]:
    """Gives those whose funds were not held already."""
    case, reason = _begin(supervisor, case_id, reason)
    chosen = _chosen(case, players)
    accounts.lock_wallets([suspect.player_id for suspect in chosen])
    chosen = [suspect for suspect in chosen if not holds.on(suspect.player)]
    for suspect in chosen:
        suspect.hold = holds.place(supervisor, suspect.player, reason)
        suspect.save()
    return _log(supervisor, "hold_in_case", case, reason, [each.player for each in chosen])


def suspend(supervisor: User, case_id: int, reason: str, players: Chosen = None) -> list[User]:
    """Gives those who were not suspended already. They finish any round that they are in."""
    with transaction.atomic():
        case, reason = _begin(supervisor, case_id, reason)
        chosen = _chosen(case, players)
        fresh = [suspect for suspect in chosen if not suspect.player.suspended]
        for suspect in fresh:
            held = holds.place_for_suspension(supervisor, suspect.player, reason)
            suspect.hold = held or suspect.hold
            users.set_suspended(supervisor, suspect.player, True, reason)
            suspect.suspension = _last_suspension(suspect.player)
            suspect.save()
        done = _log(supervisor, "suspend_in_case", case, reason, [each.player for each in fresh])
    for suspect in chosen:
        seats.review_everywhere(suspect.player)
    return done


def separate(
    supervisor: User, case_id: int, reason: str, players: Chosen = None
) -> list[parting.Parted]:
    """No two of them may share a table. Gives those who must leave one now."""
    with transaction.atomic():
        case, reason = _begin(supervisor, case_id, reason)
        chosen = [suspect.player for suspect in _chosen(case, players)]
        if len(chosen) < 2:
            raise Invalid("bad_players", "Choose two or more players to keep apart.")
        made = [
            Separation.objects.get_or_create(one_id=one, other_id=other, defaults={"case": case})[1]
            for one, other in combinations(sorted(player.pk for player in chosen), 2)
        ]
        _log(supervisor, "separate", case, reason, chosen if any(made) else [])
    return parting.part(chosen)


@transaction.atomic
def reunite(supervisor: User, case_id: int, reason: str, players: Chosen = None) -> list[User]:
    """Lets them share a table again, whichever case parted them. Gives those who were apart."""
    case, reason = _begin(supervisor, case_id, reason, even_if_cleared=True)
    apart = separations([suspect.player for suspect in _chosen(case, players)])
    return _log(supervisor, "reunite", case, reason, _end(apart))


@transaction.atomic
def repay(
    supervisor: User,
    case_id: int,
    amounts: Mapping[int, int],
    reason: str,
    key: str,
    note: str = "",
) -> Correction:
    """Proposes a correction, for another supervisor to approve. `amounts` are by player id."""
    case, reason = _begin(supervisor, case_id, reason)
    concerned = losses.Money(case).concerned
    if strangers := amounts.keys() - concerned.keys():
        raise Invalid("bad_players", f"Player {min(strangers)} had no part in case {case.pk}.")
    lines = [corrections.Line(concerned[player], amount) for player, amount in amounts.items()]
    return corrections.propose(supervisor, case.subject, lines, reason, key, note)


@transaction.atomic
def close(
    supervisor: User,
    case_id: int,
    outcome: str,
    reason: str,
    players: Chosen = None,
    lift: bool = True,
) -> Case:
    """Either way its players start afresh, so only new play can open another case. Clearing them
    also lifts what this case brought on them, if `lift`. `players` are those that it named when
    the supervisor read it."""
    counters.interrupt()
    if (case := cases.lock(case_id)).status != Status.OPEN:
        if (case.status, case.closed_by) == (outcome, supervisor):
            return case
        raise _already_closed(case)
    case, reason = _begin(supervisor, case_id, reason)
    if players is not None and set(players) != {player.pk for player in case.players}:
        why = f"Case {case.pk} now names {listed(case.players)}. Read it again first."
        raise Refusal("changed_meanwhile", why)
    if outcome == Status.CLEARED and repayments(case).filter(status="pending").exists():
        why = "A repayment waits in the Queue. Have it rejected before you clear them."
        raise Refusal("already_pending", why)
    if outcome == Status.CLEARED and lift:
        _lift(supervisor, case, reason)
    if case.kind != Case.Kind.LARGE_WIN:
        counters.forget(case.players, pace=case.kind == Case.Kind.PACE)
    case.status, case.reason = outcome, reason
    case.closed_by, case.closed_at = supervisor, clock.now()
    case.save()
    rounds = [each["round"] for finding in case.findings for each in finding["rounds"]]
    action = "clear_case" if outcome == Status.CLEARED else "uphold_case"
    _log(supervisor, action, case, reason, case.players, found=case.summary, rounds=rounds)
    oversight.resolve_alert(supervisor, case.alert_id or 0, reason)
    return case


def resolve_alert(supervisor: User, alert_id: int, reason: str, outcome: str = "") -> Alert:
    """Closing a case's alert closes the case, and lifts nothing: it is upheld if anything was done
    about it, and is otherwise cleared."""
    case = cases.still_open().filter(alert=alert_id).first()
    if case and not outcome:
        acted = LogLine.objects.filter(subject=case.subject).exists()
        close(supervisor, case.pk, Status.UPHELD if acted else Status.CLEARED, reason, lift=False)
    return oversight.resolve_alert(supervisor, alert_id, reason, outcome)


def separations(players: Collection[User]) -> QuerySet[Separation]:
    among = Separation.objects.filter(one__in=players, other__in=players)
    return among.select_related("one", "other").order_by("pk")


def repayments(case: Case) -> QuerySet[Correction]:
    found = Correction.objects.filter(subject=case.subject).order_by("pk")
    return found.select_related("asked_by", "decided_by").prefetch_related("lines__player")


def _begin(
    supervisor: User, case_id: int, reason: str, *, even_if_cleared: bool = False
) -> tuple[Case, str]:
    reason, case = oversight.need_reason(reason), cases.lock(case_id)
    if case.status == Status.CLEARED and not even_if_cleared:
        raise _already_closed(case)
    for player in case.players:
        if not persons.are_different(player.pk, supervisor.pk):
            raise Forbidden("own_request", f"{player} is you. Another supervisor must take this.")
    return case, reason


def _already_closed(case: Case) -> Refusal:
    done = f"case {case.pk} is already {case.status}, by {case.closed_by}"
    return Refusal("already_decided", f"Nothing was done: {done}.")


def _chosen(case: Case, players: Chosen) -> list[Suspect]:
    suspects = {suspect.player_id: suspect for suspect in case.suspects.all()}
    if strangers := set(players or ()) - suspects.keys():
        raise Invalid("bad_players", f"Case {case.pk} does not name player {min(strangers)}.")
    return [suspects[player] for player in sorted(suspects if players is None else set(players))]


def _log(
    supervisor: User, action: str, case: Case, reason: str, players: list[User], **more: Any
) -> list[User]:
    if players := sorted(players, key=str):
        after = {"players": list(map(str, players)), **more}
        oversight.log(supervisor, action, case.subject, reason, after=after)
    return players


def _last_suspension(player: User) -> LogLine | None:
    lines = LogLine.objects.filter(subject=f"user:{player.pk}", action__in=("suspend", "reinstate"))
    return lines.order_by("pk").last()


def _end(apart: QuerySet[Separation]) -> list[User]:
    players = {player for each in apart for player in (each.one, each.other)}
    apart.delete()
    return list(players)


def _lift(supervisor: User, case: Case, reason: str) -> None:
    """Never what was done for another cause, nor for a player whom another open case names."""
    others = Suspect.objects.filter(case__status=Status.OPEN).exclude(case=case)
    free = [each for each in _chosen(case, None) if not others.filter(player=each.player).exists()]
    accounts.lock_wallets([suspect.player_id for suspect in free])
    for suspect in free:
        hold = suspect.hold
        if hold and hold == holds.on(suspect.player) and not unchecked.flagged_by(hold):
            holds.lift(supervisor, suspect.player, reason)
        if suspect.suspension_id and suspect.suspension == _last_suspension(suspect.player):
            users.set_suspended(supervisor, suspect.player, False, reason)
    _log(supervisor, "reunite", case, reason, _end(case.separations.all()))
