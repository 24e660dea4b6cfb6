"""Exports in an S3-compatible store, and on a disk that is full."""

import errno
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from importlib.util import find_spec

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from xlsxwriter.packager import Packager

from casino.config import services
from games.audit import exports, listings
from games.models import Export

from ..conftest import need
from ..support import neighbours, servers


def ask(api, **wanted):
    return api("auditor", "POST exports/", {"export": "entries", **wanted}).json()


def fetch(api, made):
    return api("auditor", f"GET exports/{made['id']}/file/")


def test_a_full_disk_fails_an_export_with_the_cause_and_leaves_nothing(
    sqlite, api, signed_in, monkeypatch, tmp_path
):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(listings, "csv_chunks", full)
    monkeypatch.setattr(Packager, "_write_styles_file", full)
    (spilled := tmp_path / "tmp").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(spilled))
    for form in ("csv", "xlsx"):
        made = ask(api, format=form)
        assert (made["status"], made["cause"][:17]) == ("failed", "The disk is full.")
        assert "The disk is full" in fetch(api, made).json()["error"]["message"]
    assert "The disk is full" in signed_in("auditor").get("/admin/exports/").text
    assert [*(tmp_path / "exports").iterdir(), *spilled.iterdir()] == []
    (killed := tmp_path / f"exports/draft-{made['id']}-x").mkdir()
    exports.build_waiting()
    assert not killed.exists()


def test_progress_is_noted_from_inside_the_snapshot(either_database, api, monkeypatch):
    def half_way(items, total, progress):
        progress(0.5)
        servers.wait_for(lambda: outside.submit(seen).result() == 50)
        yield ("a row",)

    def seen():
        with closing(connection):
            return Export.objects.get().percent_done

    monkeypatch.setattr(exports, "NOTE_SECONDS", 0)
    monkeypatch.setattr(exports, "_reporting", half_way)
    with ThreadPoolExecutor(1) as outside:
        assert ask(api)["percent"] == 100


@pytest.mark.parametrize(
    ("url", "secret", "cause"),
    [
        ("s3://bucket", "s", "must look like"),
        ("https://127.0.0.1/", "s", "must look like"),
        ("https://127.0.0.1/bucket", "", "needs CASINO_EXPORTS_KEY_ID and"),
    ],
)
def test_a_store_needs_its_endpoint_and_its_keys(url, secret, cause):
    with pytest.raises(ImproperlyConfigured, match=cause):
        services.export_storage(url, "id", secret, "us-east-1")


@pytest.mark.slow
def test_a_store_takes_the_place_of_the_folder(sqlite, api, settings, clock, tmp_path):
    need("SeaweedFS (weed)", shutil.which("weed"))
    need("django-storages (deploy/cluster/requirements.txt)", find_spec("storages"))

    def use(secret):
        url = store.settings["CASINO_EXPORTS_URL"]
        described = services.export_storage(url, store.KEY_ID, secret, "us-east-1")
        settings.STORAGES = settings.STORAGES | {"exports": described}

    earlier = ask(api)
    with neighbours.Store(tmp_path / "store") as store:
        use(store.SECRET)
        made, lost = ask(api), ask(api)
        assert store.names() == [f"exports/{each['id']}.csv" for each in (made, lost)]
        assert [path.name for path in (tmp_path / "exports").iterdir()] == [f"{earlier['id']}.csv"]
        sent = fetch(api, made)
        assert (body := b"".join(sent)) == b"".join(fetch(api, earlier))
        assert int(sent["Content-Length"]) == len(body) > 100
        store.bucket().Object(f"exports/{lost['id']}.csv").delete()
        assert fetch(api, lost).json()["error"]["code"] == "export_gone"
        use("a wrong secret")
        assert ask(api)["cause"] == "The store of exports failed (SignatureDoesNotMatch)."
        assert fetch(api, made).status_code == 503
        clock.now += timedelta(days=8)
        use(store.SECRET)
        exports.build_waiting()
        assert (store.names(), list((tmp_path / "exports").iterdir())) == ([], [])
    assert "EndpointConnectionError" in ask(api)["cause"]
