"""Adds a release's house to `kept/`: `python -m tests.release.make COMMIT`.

It plays `house.py` with that commit's code, so bring the script up to date with the release first.
It needs git and PostgreSQL. A house that is already kept is never made again, because a test that
fails against it has found a break.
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

HERE = Path(__file__).parent
KEPT = HERE / "kept"
COMPRESS_ABOVE = 4096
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


def main(commit, work, postgres):
    (code := work / "code").mkdir()
    output("tar", "-xC", code, input=output("git", "archive", commit, cwd=servers.ROOT))
    (made := work / "made").mkdir()

    def released(script, url, *words):
        env = servers.environment(work / "data", DATABASE_URL=url, PYTHONPATH=code, **SETTINGS)
        return output(sys.executable, HERE / script, *words, env=env, cwd=code)

    file = work / "casino.sqlite3"
    for name, url, dump in (
        ("sqlite", f"sqlite:///{file}", lambda _: dump_sqlite(file)),
        ("postgres", postgres.create("released"), dump_postgres),
    ):
        (work / name).mkdir()
        released("house.py", url, "fill", work / name)
        (made / f"{name}.sql").write_text(dump(url))
        released("house.py", url, "before", work / name)
        released("house.py", url, "after", work / name)
        shutil.move(work / name / "pack", made / f"{name}-pack")

    # Time and chance are fixed, so one set of answers stands for both databases.
    names = [path.name for path in (work / "sqlite").iterdir() if path.is_file()]
    _, *unlike = filecmp.cmpfiles(work / "sqlite", work / "postgres", names, shallow=False)
    assert not any(unlike), unlike
    shutil.copytree(work / "sqlite", made, dirs_exist_ok=True)
    surface = json.loads(released("surface.py", url))
    for name, value in (("openapi", surface.pop("openapi")), ("surface", surface)):
        (made / f"{name}.json").write_text(json.dumps(value, indent=1) + "\n")
    for path in list(made.rglob("*.*")):
        if path.stat().st_size > COMPRESS_ABOVE:
            Path(f"{path}.xz").write_bytes(lzma.compress(path.read_bytes()))
            path.unlink()
    shutil.copytree(made, KEPT / commit)


if __name__ == "__main__":
    if (KEPT / sys.argv[1]).exists():
        sys.exit(f"The house of {sys.argv[1]} is already kept, and must not be made again.")
    with tempfile.TemporaryDirectory() as folder, servers.Postgres() as server:
        main(sys.argv[1], Path(folder), server)
