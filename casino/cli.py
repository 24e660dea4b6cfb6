"""The `casino` command. It takes every `manage.py` command."""

import codecs
import io
import os
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import NotSupportedError, OperationalError, connection

from . import __version__
from .config import settings_file


def _escape(error: UnicodeError) -> tuple[str, int]:
    """Escape what the output's encoding lacks, but keep a minus sign readable."""
    escaped, end = codecs.backslashreplace_errors(error)
    return str(escaped).replace(r"\u2212", "-"), end


def main() -> None:
    command = "".join(sys.argv[1:2])
    if command in ("--version", "version"):
        print(__version__)
        return
    if command in ("demo", "simulate"):
        # These create accounts with well-known passwords, so they get their own data directory.
        os.environ["CASINO_DATA_DIR"] = str(settings_file.data_dir("feltbook-demo"))
    codecs.register_error("escape", _escape)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="escape")
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casino.settings")
    try:
        # Django would hide a bad setting behind "Unknown command".
        __import__(os.environ["DJANGO_SETTINGS_MODULE"])
        if connection.vendor == "sqlite":
            # RETURNING needs 3.35. Django checks this on connecting, so commands that need no
            # database still run on an older SQLite.
            connection.features_class.minimum_database_version = (3, 35)
        execute_from_command_line(sys.argv)
    except settings_file.Restart as restart:
        sys.stdout.flush()
        os.execve(
            sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | restart.settings
        )
    except ImproperlyConfigured as error:
        sys.exit(f"Configuration error: {error}")
    except (OperationalError, NotSupportedError) as error:
        sys.exit(f"The database cannot be used: {error}")
    except BrokenPipeError:  # As in `casino replay FILE | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)
