from argparse import ArgumentParser
from typing import Any

from ...core.roles import STAFF
from ...users.staff import create_staff
from ..base import HouseCommand, read_password


class Command(HouseCommand):
    help = (
        "Make a staff account. With no --role it is a manager's: it has every staff role and"
        " adds other staff in the console. The password is asked for, or read from a pipe."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        roles = sorted(role.value for role in STAFF)
        parser.add_argument("--role", action="append", choices=roles, help="may be repeated")

    def handle(self, *args: Any, name: str, role: list[str] | None, **options: Any) -> None:
        staff = create_staff(None, name, read_password(), role or [], manager=not role)
        self.stdout.write(f"Made {staff.username}: {', '.join(role or ['manager'])}.")
