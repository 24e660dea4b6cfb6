"""What the migrations make of an empty database, cached between runs.

Guards, default rows and the cast depend on most of the source, so they are never cached.
"""

import fcntl
import re
import sqlite3
import sys
from contextlib import contextmanager
from hashlib import sha256
from importlib.metadata import distributions
from pathlib import Path

from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from .servers import ROOT, postgres_programs

_IMPORT = re.compile(r"^\s*(?:from|import) ((?:casino|games|ledger)[\w.]*)(?: import (.+))?", re.M)
# The database backend, its fields and its settings.
_ALWAYS = ("casino/settings.py", "casino/config/*.py", "ledger/core/**/*.py", "tests/settings.py")


def _imported_by(path):
    for module, names in _IMPORT.findall(path.read_text()):
        for name in ("", "__init__", *re.findall(r"\w+", names)):
            yield Path(f"{ROOT.joinpath(*module.split('.'), name)}.py")


def fingerprint():
    """Changes with the migrations, the modules that they import, or any installed version."""
    migrations = [*ROOT.glob("*/migrations/*.py")]
    paths = {Path(__file__), *migrations}
    paths.update(imported for path in migrations for imported in _imported_by(path))
    paths.update(path for pattern in _ALWAYS for path in ROOT.glob(pattern))
    packages = sorted(f"{each.name} {each.version}" for each in distributions())
    versions = sys.version, sqlite3.sqlite_version, postgres_programs(), packages
    digest = sha256(repr(versions).encode())
    for path in sorted(filter(Path.exists, paths)):
        digest.update(bytes(path) + path.read_bytes())
    return digest.hexdigest()[:16]


@contextmanager
def locked(path):
    """Gives the path to one process at a time."""
    with path.with_name(f"{path.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield path


def cached(folder, suffix, write):
    """The cached file of this kind. If it is missing or outdated, `write(path)` makes it."""
    path = folder / f"{fingerprint()}.{suffix}"
    with locked(folder / suffix):
        if not path.exists():
            for outdated in folder.glob(f"*.{suffix}*"):
                outdated.unlink()
            write(unfinished := folder / f"unfinished.{suffix}")
            unfinished.rename(path)
    return path


def apply_migrations():
    """Unlike the `migrate` command, this sends no `post_migrate` signal."""
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())
