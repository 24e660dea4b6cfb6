import json
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from ledger.core.money import format_money

from ...rules.engine.errors import RuleError
from ...rules.jsonfile import read_values
from ...rules.registry import GAMES
from ...tables.staff.setup import odds_of, read_terms
from ..base import RulesCommand


class Command(RulesCommand):
    help = "Count the exact house edge of some terms, over every deal. Needs no database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("game", choices=list(GAMES))
        parser.add_argument("--terms", default="{}", metavar="JSON")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, game: str, terms: str, **options: Any) -> None:
        first, *more = list(read_values(terms)) or [{}]
        if isinstance(first, RuleError) or more:
            raise CommandError(f"--terms must be one JSON object{'' if more else f': {first}'}.")
        rules = read_terms(game, first)
        odds, house_edge = odds_of(rules), rules.house_edge()
        if odds is None or house_edge is None:
            why = "the house stakes nothing, so has no edge"
            raise CommandError(
                f"In {rules.title} {why if rules.is_poker else 'no odds are known'}."
            )
        rows = {
            f"House edge, {edge.label}": f"{edge.percent:.4f}% of the {edge.stake}"
            for edge in house_edge.edges
        }
        if deviation := odds.get("standard_deviation"):
            rows["Standard deviation"] = f"{deviation:.4f} antes a round"
        rows["Maximum payout to a seat"] = format_money(rules.greatest_payout)
        lines = [f"{name:<27} {figure}" for name, figure in rows.items()]
        lines += [f"The player has the advantage: {how}." for how in odds["player_advantages"]]
        self.stdout.write(json.dumps(odds) if options["json"] else "\n".join(lines))
