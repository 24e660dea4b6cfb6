"""Replaces Django's command, which would accept any password and not write to the staff log."""

import os
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from ...users.staff import create_staff
from ..base import HouseCommand, read_password


class Command(HouseCommand):
    help = "Make a manager, as create_staff does, from Django's usual options and environment."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--username", default=os.environ.get("DJANGO_SUPERUSER_USERNAME"))
        parser.add_argument("--email", help="not kept")
        parser.add_argument("--noinput", "--no-input", action="store_true")

    def handle(self, *args: Any, username: str | None, noinput: bool, **options: Any) -> None:
        password = os.environ.get("DJANGO_SUPERUSER_PASSWORD")
        if not username or (noinput and not password):
            raise CommandError("Give --username, and with --noinput, DJANGO_SUPERUSER_PASSWORD.")
        made = create_staff(None, username, password or read_password(), [], manager=True)
        self.stdout.write(f"Made {made.username}: manager.")
