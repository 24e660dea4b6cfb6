import secrets
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from ...cards import decks
from ...rules.fairness.sealing import commitment
from ...rules.registry import GAMES
from ..base import RulesCommand


class Command(RulesCommand):
    help = "Print decks, one a line, through the production shuffle, commitment and cut."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--game", choices=list(GAMES), required=True)
        parser.add_argument("--count", type=int, default=1)
        parser.add_argument(
            "--players", type=int, help="sizes an As Nas deck; default: a full table"
        )

    def handle(
        self, *args: Any, game: str, count: int, players: int | None, **options: Any
    ) -> None:
        rules = GAMES[game]()
        players = rules.max_players if players is None else players
        if count < 0:
            raise CommandError("--count cannot be negative.")
        if not rules.min_players <= players <= rules.max_players:
            raise CommandError(f"--players must be {rules.min_players} to {rules.max_players}.")
        for number in range(1, count + 1):
            cards = decks.cards_of(decks.shuffle(rules))
            committed = commitment(card.hash(0, number) for card in cards)
            cuts = {"1": secrets.token_hex(16)}
            order = decks.in_dealing_order(cards, rules.sets_in_play(players), committed, cuts)
            self.stdout.write(" ".join(card.card for card in order))
