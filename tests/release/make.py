"""Writes `kept/` with the released code: `python -m tests.release.make`. Needs git and PostgreSQL.

Run it only to add to the house. A test that fails against `kept/` has found a break.
"""

import filecmp
import json
import lzma
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from ..support import servers

RELEASE = "4f2ef09"
HERE = Path(__file__).parent
KEPT = HERE / "kept"
# As in tests/settings.py.
SETTINGS = {
    "CASINO_SECRET_KEY": "only for tests " * 4,
    "CASINO_SIGNING_KEY": "5e" * 32,
    "CASINO_REQUESTS_PER_SECOND": 5000,
    "CASINO_HOSTS": "testserver",
    "DJANGO_SETTINGS_MODULE": "casino.settings",
}


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


def dump_sqlite(path):
    with closing(sqlite3.connect(path)) as database:
        return "".join(f"{line}\n" for line in database.iterdump())


def dump_postgres(url):
    """Plain SQL, which needs neither psql nor this version of the server."""
    pg_dump = servers.postgres_programs() / "pg_dump"
    text = output(pg_dump, "--no-owner", "--no-privileges", "--rows-per-insert=1000", url).decode()
    return re.sub(r"(?m)^(--.*|\\(un)?restrict .*|SET \w+_timeout = 0;)?\n", "", text)


def main(work, postgres):
    (code := work / "code").mkdir()
    output("tar", "-xC", code, input=output("git", "archive", RELEASE, cwd=servers.ROOT))
    shutil.rmtree(KEPT, ignore_errors=True)
    KEPT.mkdir()

    def released(script, url, *words, **options):
        env = servers.environment(work / "data", DATABASE_URL=url, PYTHONPATH=code, **SETTINGS)
        return output(sys.executable, HERE / script, *words, env=env, cwd=code, **options)

    file = work / "casino.sqlite3"
    for name, url, dump in (
        ("sqlite", f"sqlite:///{file}", lambda _: dump_sqlite(file)),
        ("postgres", postgres.create("released"), dump_postgres),
    ):
        (work / name).mkdir()
        released("house.py", url, "before", work / name)
        (KEPT / f"{name}.sql").write_text(dump(url))
        released("house.py", url, "after", work / name)
        shutil.move(work / name / "pack", KEPT / f"{name}-pack")

    # Time and chance are fixed, so one set of answers stands for both databases.
    made = [path.name for path in (work / "sqlite").iterdir()]
    _, *unlike = filecmp.cmpfiles(work / "sqlite", work / "postgres", made, shallow=False)
    assert not any(unlike), unlike
    shutil.copytree(work / "sqlite", KEPT, dirs_exist_ok=True)
    for answers in KEPT.glob("answers-*.json"):
        Path(f"{answers}.xz").write_bytes(lzma.compress(answers.read_bytes()))
        answers.unlink()
    surface = json.loads(released("surface.py", url))
    for name, value in (("openapi", surface.pop("openapi")), ("surface", surface)):
        (KEPT / f"{name}.json").write_text(json.dumps(value, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, servers.Postgres() as server:
        main(Path(folder), server)
