"""What the release stored opens whole, and plays on.

These tests use only commands, the API and SQL, so they hold however the code is arranged.
"""

import csv
import json
import lzma
import shutil
import sqlite3
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from io import StringIO
from itertools import count

import pytest
from django.core.management import call_command
from django.db import IntegrityError, connection
from django.test import Client
from django.utils import timezone

from ..conftest import connected_to
from .make import KEPT

HOUSE = json.loads((KEPT / "house.json").read_text())
PUBLIC_KEY = "8146640f02493af4fbc54fe33388e75dc2c937ae0b7727cc2b2afb1b75199a3e"
VOLATILE = {"now", "version", "deadline"}
WORDING = {"label", "words", "hand", "text", "barred", "limits", "summary", "sitting_out"}
_numbers = count()


@contextmanager
def later(**time):
    """The clock runs on from that long after the release's last request, whatever today is."""
    start, ticks = datetime.fromisoformat(HOUSE["now"]) + timedelta(**time), count(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(timezone, "now", lambda: start + next(ticks) * timedelta.resolution)
        yield


def migrate(url, blocker):
    with connected_to(url, blocker), later():
        call_command("migrate", verbosity=0)


@pytest.fixture(scope="session")
def upgraded_sqlite(tmp_path_factory, django_db_blocker):
    path = tmp_path_factory.mktemp("released") / "casino.sqlite3"
    with closing(sqlite3.connect(path)) as database:
        database.executescript((KEPT / "sqlite.sql").read_text("utf-8"))
    migrate(f"sqlite:///{path}", django_db_blocker)
    return lambda folder: f"sqlite:///{shutil.copy(path, folder)}"


@pytest.fixture(scope="session")
def upgraded_postgres(postgres_server, django_db_blocker):
    url = postgres_server.create("released")
    postgres_server.sql((KEPT / "postgres.sql").read_text("utf-8") + "RESET ALL", "released")
    migrate(url, django_db_blocker)
    return lambda _: postgres_server.create(f"released{next(_numbers)}", "released")


@pytest.fixture(params=["sqlite", "postgres"])
def house(request, tmp_path, settings, django_db_blocker):
    """A copy of the release's house, migrated by today's code. Gives the pack that it exported."""
    settings.CASINO_DATA_DIR = tmp_path
    url = request.getfixturevalue(f"upgraded_{request.param}")(tmp_path)
    with connected_to(url, django_db_blocker), later():
        yield KEPT / f"{request.param}-pack"


def casino(*words):
    call_command(*map(str, words), stdout=(printed := StringIO()))
    return printed.getvalue()


def call(who, line, body=None, key=None):
    method, path = line.split()
    headers = {"Authorization": f"Bearer {HOUSE['tokens'][who]}"} if who else {}
    headers |= {"Idempotency-Key": key} if key else {}
    sent = json.dumps(body) if body else ""
    answer = Client().generic(method, f"/api/v1/{path}", sent, "application/json", headers=headers)
    assert answer.status_code < 300, (who, line, answer.content)
    return answer


def differences(old, new, path):
    """Today's answer may have more fields, and other words."""
    # What a player may not do is told under the action's name.
    name = path[-2] if path[-2] in ("barred", "sitting_out") and path[-1] != "code" else path[-1]
    if type(old) is not type(new):
        yield path, old, new
    elif isinstance(old, dict):
        if old.get("status") == "void":  # The release left the refund out of these stacks.
            for seat in old.get("seats", ()):
                del seat["stack"]
        for key in old:
            yield from differences(old[key], new.get(key, ...), (*path, key))
    elif isinstance(old, list) and len(old) == len(new):
        for place, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, (*path, place))
    elif old != new and name not in VOLATILE:
        reworded = name in WORDING and isinstance(old, str) and new
        if not reworded:
            yield path, old, new


def assert_the_same_answers(stage):
    for noted in json.loads(lzma.decompress((KEPT / f"answers-{stage}.json.xz").read_bytes())):
        old = noted.pop("answer")
        new = call(**noted).json()
        if noted["line"] == "GET me/":  # These come in no order.
            old["tables"].sort()
            new["tables"].sort()
        if noted["line"] == "GET games/":  # Newer games come after the release's.
            del new[len(old) :]
        assert list(differences(old, new, (noted["who"], noted["line"]))) == []


def header(data):
    return next(csv.reader(data.decode("utf-8-sig").splitlines()))


def test_the_api_tells_of_the_old_house_what_the_release_told(house):
    assert_the_same_answers("before")


def test_live_rounds_end_as_they_would_have_and_a_new_pack_follows_the_old(house, tmp_path):
    pack = house
    assert "are sound" in casino("verify_ledger", "--earlier", pack)
    with later(hours=1):
        assert_the_same_answers("after")
        for table in call("dealer", "GET tables/").json():
            if call("dealer", f"GET tables/{table['id']}/").json()["round"] is None:
                dealt = call("dealer", f"POST tables/{table['id']}/actions/deal/").json()
        assert dealt["round"]["status"] == "live", "from a deck that the release sealed"
        casino("seal_ledger")
        casino("export_ledger", "--out", tmp_path / "pack")
        assert "3 seals" in casino("verify_ledger", "--earlier", pack)
        assert "is sound" in casino("verify_ledger", "--pack", tmp_path / "pack", "--earlier", pack)
    for old in pack.iterdir():
        new = (tmp_path / "pack" / old.name).read_bytes()
        if old.suffix == ".csv":
            columns = header(old.read_bytes())
            assert header(new)[: len(columns)] == columns


def test_sessions_passwords_pages_exports_and_guards_outlast_the_upgrade(house):
    browser = Client()
    browser.cookies["sessionid"] = HOUSE["session"]
    pages = ["/", "/rounds/", "/account/statement/", "/account/limits/", "/tables/1/"]
    for path in (*pages, *(f"/rounds/{number}/" for number in (1, 4, 10, 11))):
        assert browser.get(path).status_code == 200, path
    assert call("ada", "GET private-tables/policy/").json()["allowed"] is False
    call(None, "POST tokens/", {"username": "zoë", "password": HOUSE["password"]})

    files = {"statement": call("ada", "GET me/statement.csv").getvalue()}
    for kind in ("entries", "wagers"):
        made = call("auditor", "POST exports/", {"export": kind}).json()
        files[kind] = call("auditor", f"GET exports/{made['id']}/file/").getvalue()
    for kind, columns in json.loads((KEPT / "columns.json").read_text()).items():
        assert header(files[kind])[: len(columns)] == columns

    for table in ("ledger_entry", "ledger_transfer", "games_deck", "games_seal"):
        with pytest.raises(IntegrityError, match="append-only"), connection.cursor() as cursor:
            cursor.execute(f"UPDATE {table} SET id = id")


@pytest.mark.parametrize(
    "pack", [KEPT / "sqlite-pack", KEPT / "postgres-pack"], ids=lambda p: p.name
)
def test_an_old_pack_checks_out_with_no_database(pack):
    assert "The pack is sound" in casino("verify_ledger", "--pack", pack, "--key", PUBLIC_KEY)
    assert "The pack is sound" in casino("verify_ledger", "--pack", pack, "--earlier", pack)


def test_old_proofs_and_records_check_out_with_no_database():
    proofs = list(map(json.loads, (KEPT / "proofs.jsonl").read_text().splitlines()))
    sound = casino("verify_deal", KEPT / "proofs.jsonl").count("The deal is sound")
    assert sound == sum(bool(proof["cards"]) for proof in proofs) > 0
    replayed = casino("replay", KEPT / "records.jsonl", "--json").splitlines()
    expected = (KEPT / "replayed.jsonl").read_text().splitlines()
    old, new = (list(map(json.loads, lines)) for lines in (expected, replayed))
    assert list(differences(old, new, ("casino", "replay"))) == []
