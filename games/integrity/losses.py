"""Works out from the books who lost to whom in a case, and what would repay them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime
from itertools import accumulate
from typing import Any, NamedTuple

from django.db.models import Count, Max, Q, QuerySet, Sum

from ledger.models import CorrectionLine, Transfer, User

from ..models import Case, Entrant, Round, Wager
from . import traces, winnings

# How many rounds are charted for a case with one player.
RECENT = 200


class Flow(NamedTuple):
    loser: User
    winner: User
    amount: int


class Result(NamedTuple):
    """The money that passed in a round, or in a tournament, which counts as its last round."""

    ended_at: datetime
    round: int
    is_between_players: bool
    # By player id.
    nets: dict[int, int]


def results(wagers: QuerySet[Wager]) -> list[Result]:
    found: dict[int, Result] = {}
    columns = "ended_at", "round", "round__button", "player", "net"
    for at, pk, button, player, net in wagers.values_list(*columns):
        found.setdefault(pk, Result(at, pk, bool(button), {})).nets[player] = net
    return list(found.values())


def tournament_results(players: Collection[int], since: datetime) -> list[Result]:
    """Return the tournaments in which any of these players finished or was paid since then.

    A prize may be paid while others play on, or long after its player went out. So a tournament
    counts from the last of these players' finishes and prizes, with the results that are known.
    """
    theirs = Entrant.objects.finished().filter(player__in=players)
    recent = list(theirs.exclude(tournament__ended_at__lt=since))
    prizes = {each.prize_key: each.tournament_id for each in recent if each.prize}
    paid = Transfer.objects.filter(key__in=prizes).values_list("at", "key")
    events = [(e.finished_at, e.tournament_id) for e in recent] + [(t, prizes[k]) for t, k in paid]
    times = {tournament: at for at, tournament in sorted(events) if at >= since}
    nets: dict[int, Counter[int]] = defaultdict(Counter)
    everyone = Entrant.objects.finished().filter(tournament__in=times)
    for tournament, player, net in everyone.values_list("tournament", "player", "net"):
        nets[tournament][player] += net
    rounds = Round.objects.filter(table__tournament__in=times).exclude(ended_at=None)
    # One that was decided by disqualification may have only an unplayed round.
    lasts = rounds.values_list("table__tournament").annotate(
        played=Max("pk", filter=Q(status=Round.Status.FINISHED)), last=Max("pk")
    )
    return [Result(times[pk], played or last, True, nets[pk]) for pk, played, last in lasts]


class CaseMoney:
    """The money in a case's rounds."""

    def __init__(self, case: Case) -> None:
        self.case, self.suspects = case, case.players
        # Each round's results, by player id, in the order of ending.
        found = sorted(
            results(Wager.objects.filter(round__in=case_rounds(case))) + _tournaments(case)
        )
        self.rounds = {each.round: each.nets for each in found}
        self._won = winnings.net_flows(each.nets for each in found if each.is_between_players)
        everyone = {player for nets in self.rounds.values() for player in nets}
        self.concerned = User.objects.in_bulk(everyone | {each.pk for each in self.suspects})

    def flows(self) -> list[Flow]:
        """Return the net amount that each player lost to each suspect, largest first."""
        flows = (
            Flow(self.concerned[loser], winner, amount)
            for winner in self.suspects
            for loser, amount in sorted((+self._won[winner.pk]).items())
        )
        return sorted(flows, key=lambda flow: -flow.amount)

    def connections(self) -> dict[tuple[str, ...], list[str]]:
        """Return the addresses and devices that a suspect shares with anybody in these rounds."""
        names = set(map(str, self.suspects))
        shared = traces.shared([str(player) for player in self.concerned.values()])
        return {two: kinds for two, kinds in shared.items() if names.intersection(two)}

    def suggested(self) -> dict[User, int]:
        """Suggest a repayment for a collusion case.

        Each other player gets their net loss to the suspects, less what the case has already
        repaid. The suspects pay in proportion to their winnings.
        """
        if self.case.kind != Case.Kind.COLLUSION:
            return {}
        lost: Counter[User] = Counter()
        for winner in self.suspects:
            for loser, amount in self._won[winner.pk].items():
                lost[self.concerned[loser]] += amount
        posted = {"correction__subject": self.case.subject, "correction__status": "posted"}
        repaid = CorrectionLine.objects.filter(**posted).values_list("player")
        had = dict(repaid.annotate(Sum("amount")))
        owed = {
            player: amount - int(had.get(player.pk, 0))
            for player, amount in sorted(lost.items(), key=lambda item: (-item[1], str(item[0])))
            if player not in self.suspects and not player.is_practice
        }
        owed = {player: amount for player, amount in owed.items() if amount > 0}
        gains = {each: max(self.running(each)[-1], 0) for each in self.suspects}
        weights = gains if any(gains.values()) else dict.fromkeys(gains, 1)
        shares = _shared_out(sum(owed.values()), weights)
        return owed | {player: -share for player, share in shares.items() if share}

    def running(self, player: User) -> list[int]:
        """Return the player's running total, starting from zero, after each round."""
        own = (nets.get(player.pk, 0) for nets in self.rounds.values())
        return list(accumulate(own, initial=0))


def recent(case: Case) -> QuerySet[Wager]:
    """Return the wagers of a case's only player up to its last round, newest first."""
    theirs = Wager.objects.filter(player=case.players[0], ended_at__lte=case.last_round.ended_at)
    return theirs.order_by("-ended_at", "-round")


def case_rounds(case: Case) -> Any:
    if case.kind == Case.Kind.LARGE_WIN:
        return [win["round"] for win in case.findings[0]["rounds"]]
    if case.kind == Case.Kind.PACE:
        return list(recent(case).values_list("round", flat=True)[:RECENT])
    theirs = Wager.objects.filter(
        player__in=case.players,
        ended_at__range=(case.first_round.ended_at, case.last_round.ended_at),
        round__status=Round.Status.FINISHED,
        round__button__isnull=False,
    )
    least = min(len(finding["players"]) for finding in case.findings)
    together = theirs.values("round").annotate(present=Count("*"))
    return together.filter(present__gte=min(least, 2)).values("round")


def _tournaments(case: Case) -> list[Result]:
    """Return the tournaments that two of the suspects played in during the case's rounds."""
    if case.kind not in (Case.Kind.COLLUSION, Case.Kind.CASH_OUT):
        return []
    suspects, least = {each.pk for each in case.players}, min(len(case.players), 2)
    until = case.last_round.ended_at
    # A tournament's last round may come after the suspects had finished.
    first = case.first_round.table.tournament
    found = tournament_results(
        suspects, (first and first.started_at) or case.first_round.started_at
    )
    begun = Round.objects.filter(pk__in=[each.round for each in found])
    in_time = set(
        begun.filter(table__tournament__started_at__lte=until).values_list("pk", flat=True)
    )
    return [e for e in found if e.round in in_time and len(suspects & e.nets.keys()) >= least]


def _shared_out(total: int, weights: Mapping[User, int]) -> dict[User, int]:
    """Divide `total` exactly, in proportion to the weights. The largest gets the remainder."""
    shares = {who: total * weight // sum(weights.values()) for who, weight in weights.items()}
    shares[max(weights, key=weights.__getitem__)] += total - sum(shares.values())
    return shares
