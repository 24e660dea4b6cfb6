"""The settings file in the data directory. It supplies whatever the environment does not set."""

import os
import re
import shlex
import tempfile
from collections.abc import Mapping
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

from . import environment as env

NAME = "settings.env"
_HEADING = (
    "# This house's settings and keys. Keep the file private, and restart the house after a change."
)


class Restart(Exception):
    """Asks `casino.cli` to run the command again with these settings in its environment."""

    def __init__(self, settings: Mapping[str, str]) -> None:
        super().__init__("This command changes the settings, so run it as `casino COMMAND`.")
        self.settings = settings


def require_loaded(settings: Mapping[str, str]) -> None:
    """Restart the command unless these settings are in force. Django reads settings only once."""
    if any(env.text(name) != value for name, value in settings.items()):
        raise Restart(settings)


def data_dir(default_name: str = "feltbook") -> Path:
    home = env.text("XDG_DATA_HOME", "~/.local/share")
    return Path(env.text("CASINO_DATA_DIR", f"{home}/{default_name}")).expanduser().resolve()


def load(folder: Path) -> bool:
    """Copy the file's settings into the environment. Returns whether there is a file."""
    path = folder / NAME
    try:
        settings = parse(path.read_text(encoding="utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return False
    except (OSError, ValueError) as error:
        raise ImproperlyConfigured(f"Cannot read {path}: {error}.") from None
    os.environ.update({name: value for name, value in settings.items() if not env.text(name)})
    return True


def parse(text: str) -> dict[str, str]:
    """Parse lines of `NAME=value`, quoted as in a shell. An error never quotes a line."""
    settings = {}
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        found = re.fullmatch(r"(?:export\s+)?([A-Z][A-Z0-9_]*)\s*=\s*(.*)", line)
        if not found:
            raise ValueError(f"line {number} does not look like NAME=value")
        name, value = found.groups()
        if name in settings:
            raise ValueError(f"line {number} sets {name} a second time")
        try:
            quoted = value.startswith(("'", '"'))
            settings[name] = " ".join(shlex.split(value, comments=True)) if quoted else value
        except ValueError:
            raise ValueError(f"line {number} has a quote that is not closed") from None
    return settings


def as_text(settings: Mapping[str, str]) -> str:
    lines = (f"{name}={shlex.quote(value)}" for name, value in settings.items() if value)
    return "\n".join([_HEADING, *lines, ""])


def write(folder: Path, settings: Mapping[str, str]) -> None:
    """Replace the file in one step. Only its owner can read it, or anything else in the folder."""
    folder.chmod(0o700)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=folder, delete=False) as draft:
        draft.write(as_text(settings))
        draft.flush()
        os.fsync(draft.fileno())
    os.replace(draft.name, folder / NAME)


def change(folder: Path, name: str, value: str) -> bool:
    """Change one setting. Return False if there is no file, or the environment overrides it."""
    path = folder / NAME
    kept = parse(path.read_text(encoding="utf-8-sig")) if path.exists() else None
    if kept is None or kept.get(name, "") != env.text(name):
        return False
    write(folder, kept | {name: value})
    return True


def in_force() -> dict[str, str]:
    """Return this process's settings, whether from the environment or from the file."""
    names = [name for name in os.environ if name.startswith("CASINO_")]
    names += ["DATABASE_URL", "REDIS_URL", "PORT"]
    return {name: env.text(name) for name in names if env.text(name) and name != "CASINO_DATA_DIR"}
