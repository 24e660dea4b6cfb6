from argparse import ArgumentParser
from collections import Counter, defaultdict
from typing import Any

from django.core.management import CommandError
from django.db.models import F, Sum

from games.demo.simulation import simulate
from games.models import Wager
from games.rules.registry import GAMES
from ledger.management.base import HouseCommand
from ledger.money import format_money

from ..base import prepare_demo


class Command(HouseCommand):
    help = "Let practice players play whole rounds in a demo database, and print the totals."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--rounds", type=int, default=100)
        parser.add_argument(
            "--seed", type=int, default=0, help="on a new database, fixes the cards and the moves"
        )
        parser.add_argument("--game", choices=list(GAMES), help="default: all, in turn")

    def handle(self, *args: Any, rounds: int, seed: int, game: str | None, **options: Any) -> None:
        if rounds < 1:
            raise CommandError("--rounds must be 1 or more.")
        prepare_demo()
        totals: dict[str, Counter[str]] = defaultdict(Counter)
        every = 1 if self.stderr.isatty() else max(rounds // 10, 1)
        for done, ended in enumerate(simulate(rounds, seed, [game] if game else list(GAMES)), 1):
            staked = Sum(F("ante") + F("bets") + F("bonus"), default=0)
            sums = Wager.objects.filter(round=ended).aggregate(staked=staked, players=Sum("net"))
            for key in (ended.game, "total"):
                totals[key].update(sums, rounds=1, house=ended.house, commission=ended.commission)
            if done % every == 0 or done == rounds:
                ending = "\r" if self.stderr.isatty() and done < rounds else "\n"
                self.stderr.write(f"{done} of {rounds} rounds", str, ending)
        totals["total"] = totals.pop("total")
        columns = ("staked", "players", "house", "commission")
        self.stdout.write(f"{'game':<12}{'rounds':>8}" + "".join(f"{c:>16}" for c in columns))
        for key, total in totals.items():
            money = "".join(f"{format_money(total[column]):>16}" for column in columns)
            self.stdout.write(f"{key:<12}{total['rounds']:>8}{money}")
