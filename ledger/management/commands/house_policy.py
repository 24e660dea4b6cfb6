from argparse import ArgumentParser
from typing import Any

from ...books import house
from ...controls import policy
from ..base import HouseCommand


class Command(HouseCommand):
    help = "Show the house's policy, which a manager sets, beside the recommended values."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--recommended", action="store_true", help="first set every control as recommended"
        )

    def handle(self, *args: Any, recommended: bool, **options: Any) -> None:
        house.require_its_currency()
        advised = policy.recommended()
        if recommended:
            policy.change(None, advised, "Took the recommended values")
        self.stdout.write(f"{'Control':<30}{'Now':>16}{'Recommended':>16}")
        for name, value in policy.values().items():
            show = policy.CONTROLS[name].show
            self.stdout.write(f"{name:<30}{show(value):>16}{show(advised[name]):>16}")
