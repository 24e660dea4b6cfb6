import os
import secrets
import shlex
import sys
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import SplitResult
from zoneinfo import available_timezones

from babel.numbers import list_currencies
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command
from django.db import connection

from ledger import names
from ledger.books import house
from ledger.core.refusals import Refusal
from ledger.management.base import HouseCommand, read_password
from ledger.models import Alert, House, User
from ledger.users import staff, users

from ... import backups
from ...config import environment as env
from ...config import settings_file
from ..base import add_service_urls, next_command, refuse_demo, service_urls


def _name(typed: str) -> str:
    if not (len(name := " ".join(typed.split())) <= 60 and name.isprintable()):
        raise ValueError("A house's name has up to 60 printable characters.")
    return name


def _chips(typed: str) -> str:
    if (word := typed.lower().replace("-", " ").split()[0]) not in ("money", "play", "0", "1"):
        raise ValueError("Answer money or play.")
    return "1" if word in ("play", "1") else "0"


def _currency(typed: str) -> str:
    if typed.upper() not in list_currencies():
        raise ValueError(f"{typed[:20]!r} is not the code of a currency, such as USD or EUR.")
    return typed.upper()


def _zone(typed: str) -> str:
    zones = {zone.lower(): zone for zone in available_timezones()}
    if not (zone := zones.get(typed.lower().replace(" ", "_"))):
        raise ValueError(f"{typed[:40]!r} is not a time zone, such as Europe/Malta or UTC.")
    return zone


def _backups(typed: str) -> str:
    folder = Path(typed).expanduser().resolve()
    if folder.is_relative_to(settings.CASINO_DATA_DIR):
        raise ValueError("Keep backups outside the data directory, so that they outlast it.")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ValueError(f"Cannot make {folder}: {error.strerror}.") from None
    return str(folder)


# For each flag: the setting, the question, and a function that validates and converts the answer.
_QUESTIONS: dict[str, tuple[str, str, Callable[[str], str]]] = {
    "name": ("CASINO_NAME", "The house's name", _name),
    "chips": ("CASINO_PLAY_CHIPS", "Does it play for money or play chips (permanent)", _chips),
    "currency": ("CASINO_CURRENCY", "Its currency, such as USD (permanent)", _currency),
    "zone": ("CASINO_TIME_ZONE", "Its time zone, such as Europe/Malta", _zone),
    "address": (
        "CASINO_ADDRESS",
        "Its address, such as casino.example.com, or localhost for this machine only",
        lambda typed: env.parse_address(typed).geturl(),
    ),
    "backups": ("CASINO_BACKUP_DIR", "A folder for its backups, best on another disk", _backups),
}


class Command(HouseCommand):
    help = (
        "Set up a real house: its settings, keys, database, first manager and first backup. It asks"
        " for whatever no flag gives. The manager's password is asked for, or read from a pipe."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        for flag, (_, question, _) in _QUESTIONS.items():
            parser.add_argument(f"--{flag}", help=question)
        parser.add_argument("--manager", help="The first manager's name")
        add_service_urls(parser)

    def handle(self, *args: Any, manager: str | None, **options: Any) -> None:
        folder = settings.CASINO_DATA_DIR
        if (folder / settings_file.NAME).exists():
            raise CommandError(
                f"{folder} already contains a house. Edit its {settings_file.NAME}, or set"
                " CASINO_DATA_DIR to make another."
            )
        if not os.access(folder, os.W_OK):
            raise CommandError(f"Cannot write in {folder}. Set CASINO_DATA_DIR.")
        settings_file.require_loaded(service_urls(options))
        if existing := self.existing_house():
            os.environ.setdefault("CASINO_CURRENCY", existing)
            os.environ.setdefault("CASINO_PLAY_CHIPS", "0")
        chosen = self.choose(options)
        # Everything from here on runs under the chosen settings.
        settings_file.require_loaded(chosen)
        first = None if existing else self.first_manager(manager)
        call_command("migrate", verbosity=0, skip_checks=True)
        house.require_its_currency()
        house.require_its_kind_of_chips()
        if first:
            staff.create_staff(None, *first, [], manager=True)
        public = env.parse_address(chosen["CASINO_ADDRESS"])
        self.write_files(folder, public)
        backups.take_if_due()
        for failure in Alert.objects.filter(kind="backup", resolved_at=None):
            self.stderr.write(failure.message)
        self.stdout.write("\n".join(self.next_steps(folder, public)))

    def existing_house(self) -> str | None:
        """Return the currency of a database that was set up without `init`, if this is one."""
        if House._meta.db_table not in connection.introspection.table_names():
            return None
        refuse_demo()
        managed = User.objects.filter(is_superuser=True).exists()
        return House.objects.values_list("currency", flat=True).first() if managed else None

    def choose(self, options: dict[str, Any]) -> dict[str, str]:
        folder = settings.CASINO_DATA_DIR
        defaults = {"zone": "UTC", "backups": f"{folder}-backups"}
        given = {flag: options[flag] or env.text(about[0]) for flag, about in _QUESTIONS.items()}
        lacking = [f"--{flag}" for flag in given if not (given[flag] or flag in defaults)]
        if lacking and not sys.stdin.isatty():
            raise CommandError(f"With no terminal to ask on, give {', '.join(lacking)}.")
        chosen = {
            name: self.answer(flag, question, check, given[flag], defaults.get(flag, ""))
            for flag, (name, question, check) in _QUESTIONS.items()
        }
        # The secret and signing keys stay in their own files until the settings file is written, so
        # that running this again after a failure uses the same keys.
        return chosen | {
            "CASINO_SECRET_KEY": str(settings.SECRET_KEY),
            "CASINO_SIGNING_KEY": str(settings.CASINO_SIGNING_KEY),
            "CASINO_CARD_KEY": env.text("CASINO_CARD_KEY") or secrets.token_hex(32),
        }

    def answer(
        self, flag: str, question: str, check: Callable[[str], str], given: str, default: str = ""
    ) -> str:
        """Return the validated answer. On a terminal, a wrong answer is asked for again."""
        asks = not given and sys.stdin.isatty()
        while True:
            typed = input(f"{question}{f' [{default}]' * bool(default)}: ") if asks else given
            try:
                if typed := typed.strip() or default:
                    return check(typed)
                problem = "An answer is needed."
            except (ValueError, ImproperlyConfigured, Refusal) as error:
                problem = str(error)
            if not asks:
                raise CommandError(f"--{flag}: {problem}")
            self.stderr.write(problem)

    def first_manager(self, given: str | None) -> tuple[str, str]:
        check = partial(names.new_name, for_staff=True)
        name = self.answer("manager", "The first manager's name", check, given or "")
        while True:
            try:
                users.check_password(password := read_password(), User(username=name))
                return name, password
            except (Refusal, CommandError) as error:
                if not sys.stdin.isatty():
                    raise
                self.stderr.write(str(error))

    def write_files(self, folder: Path, public: SplitResult) -> None:
        os.environ["CASINO_ENV"] = "production"
        if public.scheme == "https":
            os.environ.setdefault("CASINO_TRUSTED_PROXIES", "127.0.0.1")
        elif public.port:
            os.environ["PORT"] = str(public.port)
        values = {
            "address": public.geturl(),
            "port": env.text("PORT", "8000"),
            "user": folder.owner(),
            "command": shlex.join([sys.executable, str(Path(sys.argv[0]).resolve())]),
            "data_dir": folder,
        }
        for name in ("feltbook.service", *["Caddyfile"] * (public.scheme == "https")):
            template = (settings.DATA_FILES / "deploy" / name).read_text(encoding="utf-8")
            (folder / name).write_text(Template(template).substitute(values), encoding="utf-8")
        settings_file.write(folder, settings_file.in_force())
        for name in ("secret-key", "signing-key"):
            (folder / name).unlink(missing_ok=True)

    def next_steps(self, folder: Path, public: SplitResult) -> list[str]:
        commands = [next_command("serve")]
        if settings.REDIS_URL:
            commands += [next_command("worker"), next_command("beat")]
        url = public.geturl()
        if public.scheme == "https":
            commands.append(f"sudo caddy run --config {shlex.quote(str(folder / 'Caddyfile'))}")
        elif not public.port:
            url += f":{env.text('PORT', '8000')}"
        return [
            f"{settings.CASINO_NAME} is ready. Its settings and keys are in"
            f" {folder / settings_file.NAME}.",
            f"Backups go to {settings.CASINO_BACKUP_DIR}. They contain the keys too, so keep a copy"
            " somewhere private, away from this machine.",
            "",
            "Next, run" + " each of these in a terminal of its own" * (len(commands) > 1) + ":",
            "",
            *(f"  {command}" for command in commands),
            "",
            f"Then sign in at {url}/admin/ and have an authenticator app ready.",
        ]
