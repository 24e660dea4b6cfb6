"""Files that are slow to make, shared by the workers of a run or kept between runs.

Only what the migrations make of an empty database is kept between runs. Guards, default rows and
the cast depend on most of the source, so each run makes them again.
"""

import fcntl
import os
import re
import shutil
import sqlite3
import sys
from contextlib import contextmanager
from hashlib import sha256
from importlib.metadata import distributions
from pathlib import Path
from uuid import uuid4

from .servers import ROOT, postgres_programs

_IMPORT = re.compile(r"^\s*(?:from|import) ((?:casino|games|ledger)[\w.]*)(?: import (.+))?", re.M)
# The database backend, its fields and settings, and the code that writes the cached files.
_ALWAYS = ("casino/settings.py", "casino/config/*.py", "ledger/core/**/*.py")
_ALWAYS += ("tests/settings.py", "tests/conftest.py", "tests/support/servers.py")


def _imported_by(path):
    for module, names in _IMPORT.findall(path.read_text()):
        for name in ("", "__init__", *re.findall(r"\w+", names)):
            yield Path(f"{ROOT.joinpath(*module.split('.'), name)}.py")


def _fingerprint():
    """Changes with the migrations, the modules that they import, or any installed version."""
    migrations = [*ROOT.glob("*/migrations/*.py")]
    paths = {*migrations}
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


def run_folder(tmp_path_factory):
    """The temporary folder that all workers of this run share."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


def made_once(path, write):
    """The first process to ask makes the file with `write(path)`, and the others wait for it."""
    with locked(path):
        if not path.exists():
            write(unfinished := path.with_name(f"{uuid4().hex}-{path.name}"))
            unfinished.rename(path)
    return path


def schema_folder(cache):
    """The cache's folder for today's migrations. Outdated folders are deleted."""
    folder = cache / _fingerprint()
    folder.mkdir(exist_ok=True)
    for outdated in set(cache.iterdir()) - {folder}:
        shutil.rmtree(outdated, ignore_errors=True)
    return folder
