import json
from argparse import ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from django.core.management import CommandError
from django.db.models import F, Sum

from games.demo.cheats import CHEATS, Plot
from games.demo.simulation import Planted, simulate, simulate_records
from games.models import Round, Wager
from games.rules.registry import GAMES
from ledger.core.money import format_money
from ledger.management.base import HouseCommand

from ..base import prepare_demo


class Command(HouseCommand):
    help = "Let practice players play whole rounds in a demo database, and print the totals."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--rounds", type=int, default=100)
        parser.add_argument(
            "--seed", type=int, default=0, help="on a new database, fixes the cards and the moves"
        )
        parser.add_argument("--game", choices=list(GAMES), help="default: all, in turn")
        parser.add_argument(
            "--cheat",
            choices=list(CHEATS),
            help="plant this cheat at each poker table, among honest players of several styles",
        )
        parser.add_argument("--subtle", action="store_true", help="cheat in only some rounds")
        parser.add_argument(
            "--records",
            metavar="FILE",
            help="use no database, and write poker round records here for find_collusion",
        )

    def handle(self, *args: Any, rounds: int, seed: int, game: str | None, **options: Any) -> None:
        cheat, path = options["cheat"], options["records"]
        if rounds < 1:
            raise CommandError("--rounds must be 1 or more.")
        if options["subtle"] and not cheat:
            raise CommandError("--subtle needs --cheat.")
        games = [game] if game else list(GAMES)
        if (cheat or path) and not (games := [key for key in games if GAMES[key].is_poker]):
            raise CommandError(f"--cheat and --records are for poker, which {game} is not.")
        plot, planted = Plot(cheat, options["subtle"], trick=seed), Planted()
        if path:
            _write(path, simulate_records(rounds, seed, games, plot, planted))
        else:
            prepare_demo()
            self._total(simulate(rounds, seed, games, plot if cheat else None, planted), rounds)
        for table, names in planted.items() if cheat else ():
            self.stdout.write(f"Planted {cheat} at {table}: {', '.join(names)}")

    def _total(self, played: Iterator[Round], rounds: int) -> None:
        totals: dict[str, Counter[str]] = defaultdict(Counter)
        every = 1 if self.stderr.isatty() else max(rounds // 10, 1)
        for done, ended in enumerate(played, 1):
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


def _write(path: str, records: Iterator[dict[str, Any]]) -> None:
    try:
        with open(path, "w", encoding="utf-8") as file:
            file.writelines(json.dumps(record) + "\n" for record in records)
    except OSError as error:
        raise CommandError(f"Cannot write {path}: {error.strerror}.") from None
