import json
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from ledger.money import format_money

from ...floor.staff.house_edge import appraise
from ...floor.staff.setup import read_terms
from ...rules.engine.errors import RuleError
from ...rules.jsonfile import read_values
from ...rules.registry import GAMES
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
        odds = appraise(read_terms(game, first))
        if odds is None:
            raise CommandError(f"In {GAMES[game].title} the house stakes nothing, so has no edge.")
        lines = [
            f"House edge, best play       {odds['edge_best_play']:.4f}% of the ante",
            f"House edge, always raising  {odds['edge_always_raise']:.4f}% of the ante",
            f"House edge, bonus bet       {odds['bonus_edge']:.4f}% of the bet",
            f"Standard deviation          {odds['standard_deviation']:.4f} antes a round",
            f"Greatest payout to a seat   {format_money(odds['greatest_payout'])}",
            *(f"The player has the advantage: {how}." for how in odds["player_advantages"]),
        ]
        self.stdout.write(json.dumps(odds) if options["json"] else "\n".join(lines))
