from argparse import ArgumentParser
from itertools import chain
from typing import Any

from ...rules.engine.errors import RuleError
from ...rules.fairness.proof import check_proof
from ...rules.jsonfile import read_values
from ..base import RulesCommand, read_text


class Command(RulesCommand):
    help = "Check the proof of a deal, as downloaded from a round's page. Needs no database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="a proof, or - for standard input")

    def handle(self, *args: Any, file: str, **options: Any) -> None:
        proofs = read_values(read_text(file))
        for proof in chain([next(proofs, RuleError("the file holds no proof"))], proofs):
            if isinstance(proof, RuleError):
                raise proof
            if cards := check_proof(proof):
                self.stdout.write(f"The deal is sound: {cards} cards checked.")
            else:
                self.stdout.write("The proof opens no card, so it shows nothing of the deal.")
            self.stdout.write("Compare these with what you saw and sent before the deal:")
            self.stdout.write(f"  commitment {proof['commitment']}")
            for seat, cut in proof["cuts"].items():
                self.stdout.write(f"  cut of seat {int(seat)}: {cut!a}")
