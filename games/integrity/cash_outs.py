"""Reads from the books where a player's money was won, and opens a case if it must be reviewed."""

from collections import defaultdict
from collections.abc import Callable, Collection
from datetime import datetime, timedelta
from itertools import accumulate

from django.db.models import Q

from ledger.controls.reviews import LATELY
from ledger.core import clock
from ledger.core.money import format_money
from ledger.core.tables import Flagged
from ledger.models import Identity, User

from ..models import Case, Round, Suspect, Wager
from ..tables import history
from . import traces, winnings
from .analysis.decisions import FOLD, RAISE
from .analysis.finding import Finding
from .analysis.rounds import from_record
from .cases import announce, listed
from .counting import reading
from .losses import Result, case_rounds, results, tournament_results

# Only this many of the largest losers are checked for being middle accounts.
_MOST_TRACED = 8
_ROUNDS_SHOWN = 5
_DID = {FOLD: "folded", RAISE: "bet or raised"}
# A supervisor has already passed the rounds of such a case.
_CLEARED = Q(kind=Case.Kind.COLLUSION, status=Case.Status.CLEARED)


def find(player: User, since: datetime, threshold: int) -> Callable[[], Flagged] | None:
    """Look for winnings that must wait. If there are any, return a function that opens a case."""
    entered = _tournaments([player.pk], since)
    theirs = [
        *player.wagers.filter(ended_at__gt=since).values_list("ended_at", "round", "net"),
        *((each.ended_at, each.round, each.nets[player.pk]) for each in entered),
    ]
    name, suspected = player.username, _suspected(player)
    least = winnings.IF_SUSPECTED * threshold if suspected else threshold
    if max(accumulate(net for *_, net in sorted(theirs, reverse=True)), default=0) <= least:
        return None
    losers = +winnings.net_flows(_rounds(player, [], since).values())[name]
    by_id = _rounds(player, list(dict(losers.most_common(_MOST_TRACED))), since)
    for case in Case.objects.filter(_CLEARED, suspects__player=player, closed_at__gt=since):
        for pk in case_rounds(case).values_list("round", flat=True):
            by_id.pop(pk, None)
    rounds = list(by_id.values())
    practice = User.objects.filter(is_practice=True).values_list("username", flat=True)
    linked = _linked(list({each for nets in rounds if name in nets for each in nets}))
    found = winnings.to_review(rounds, name, threshold, linked, set(practice), suspected)
    if found is None:
        return None
    played = {pk: nets for pk, nets in list(by_id.items())[found.first :] if name in nets}
    finding, last = _finding(name, found, played), list(played)[-1]
    _add_decisions(finding)
    return lambda: Flagged(_file(finding, last).pk, found.amount, max(theirs)[0])


def _suspected(winner: User) -> set[str]:
    """Return the other players in the winner's recent reviews, unless those were cleared."""
    recent = Q(case__in=winner.reviews.values("case_id"), case__opened_at__gt=clock.now() - LATELY)
    named = Suspect.objects.filter(recent).exclude(case__status=Case.Status.CLEARED)
    return set(named.exclude(player=winner).values_list("player__username", flat=True))


def _tournaments(players: list[int], since: datetime) -> list[Result]:
    return tournament_results(players, since + timedelta.resolution)


def _rounds(winner: User, others: list[str], since: datetime) -> dict[int, dict[str, int]]:
    """Return the results of these players' rounds and tournaments by round id, oldest first."""
    ids = [winner.pk, *User.objects.filter(username__in=others).values_list("pk", flat=True)]
    theirs = Wager.objects.filter(player__in=ids, ended_at__gt=since)
    # Against the house, nothing passes between the players. Only the winner's result counts.
    counted = Q(round__button__isnull=False) | Q(player=winner)
    found = results(Wager.objects.filter(counted, round__in=theirs.values("round")))
    # The winner's own tournaments are dated by when the winner finished.
    traced = (each for each in _tournaments(ids[1:], since) if winner.pk not in each.nets)
    found += [*_tournaments([winner.pk], since), *traced]
    everyone = User.objects.filter(pk__in={player for each in found for player in each.nets})
    names = dict(everyone.values_list("pk", "username"))
    return {e.round: {names[pk]: net for pk, net in e.nets.items()} for e in sorted(found)}


def _linked(names: list[str]) -> list[Collection[str]]:
    """List the players who are one person, or share an address or a device."""
    people = defaultdict(list)
    identities = Identity.objects.filter(user__username__in=names)
    for person, name in identities.values_list("person", "user__username"):
        people[person].append(name)
    return [*people.values(), *traces.shared(names)]


def _finding(
    name: str, found: winnings.Winnings[str], rounds: dict[int, dict[str, int]]
) -> Finding:
    losers = dict(found.losers.most_common())
    summary = f"{name} is cashing out {format_money(found.amount)} won from {listed(losers)}."
    if others := sorted(found.sources - set(losers)):
        summary += f" It may have come from {listed(others)}."
    by_round = {
        pk: sum(winnings.net_flows([nets])[name][loser] for loser in losers)
        for pk, nets in rounds.items()
    }
    largest = sorted(by_round, key=lambda pk: -by_round[pk])[:_ROUNDS_SHOWN]
    return Finding(
        Case.Kind.CASH_OUT.value,
        tuple(sorted({name, *found.sources})),
        1,
        summary,
        first_round=next(iter(rounds)),
        shared_rounds=len(rounds),
        flows=[{"from": loser, "to": name, "amount": losers[loser]} for loser in losers],
        rounds=[
            {"round": pk, "player": name, "net": by_round[pk]} for pk in largest if by_round[pk] > 0
        ],
    )


def _add_decisions(finding: Finding) -> None:
    """Give each of the finding's rounds the losers' decision that gave the winner most."""
    shown, named = {each["round"]: each for each in finding.rounds}, finding.players
    rounds = list(Round.objects.filter(pk__in=shown, table__tournament=None))
    records = history.Records(rounds)
    for ended in rounds:
        with reading(ended, []):
            played = from_record(records.record(records.open(ended)))
            gifts = [
                (move, other)
                for move in (played.decisions if played else ())
                for other in move.opponents
                if move.player in named and other.name == shown[ended.pk]["player"] and other.gained
            ]
            if gifts:
                move, winner = max(gifts, key=lambda gift: gift[1].gained)
                did = _DID.get(move.action) or ("called" if move.cost else "checked")
                reason = f"{move.player} {did}{move.holding([winner])}."
                shown[ended.pk].update({"reason": reason, "given": round(winner.gained)})


def _file(finding: Finding, last: int) -> Case:
    """Each review has a case of its own, so this waits for no lock while a wallet is locked."""
    now, ended = clock.now(), Round.objects.get(pk=last)
    case = Case.objects.create(
        kind=finding.kind,
        summary=finding.summary,
        findings=[finding.as_json()],
        first_round_id=finding.first_round,
        last_round=ended,
        opened_at=now,
        updated_at=now,
    )
    announce(case, finding, ended)
    return case
