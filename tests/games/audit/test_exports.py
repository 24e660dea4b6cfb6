import csv
import io
import zipfile
from datetime import datetime, timedelta
from decimal import Decimal

import openpyxl
import pytest

from games.audit import exports, listings
from games.audit.pack.check import check_pack
from games.audit.pack.reader import Pack
from games.models import Export
from ledger.models import Entry, LogLine

from .conftest import AWKWARD, a_days_work

pytestmark = pytest.mark.usefixtures("sqlite")


def download(api, **wanted):
    made = api("auditor", "POST exports/", wanted).json()
    return b"".join(api("auditor", f"GET exports/{made['id']}/file/").streaming_content)


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def test_a_csv_keeps_text_as_text_and_amounts_as_numbers_and_is_logged(api):
    a_days_work()
    data = download(api, export="entries", kind="adjustment", player="player1")
    assert data.count("\ufeff".encode()) == 1
    found = [(row["amount (USD)"], row["reason"]) for row in rows_of(data)]
    assert found == [("-2.50", "'" + AWKWARD), ("2.50", "'" + AWKWARD)]
    line = LogLine.objects.latest("pk")
    assert (line.action, line.actor.username, line.after["player"]) == (
        "export",
        "auditor",
        "player1",
    )


@pytest.mark.parametrize(
    ("filters", "count"),
    [({}, 12), ({"game": "as-nas"}, 6), ({"table": 1}, 3), ({"player": "player2"}, 4)],
)
def test_wagers_can_be_filtered(api, filters, count):
    a_days_work()
    assert len(rows_of(download(api, export="wagers", **filters))) == count


def test_an_empty_period_says_no_activity_in_both_formats(api):
    wanted = {"export": "wagers", "to": "2020-01-01"}
    assert "No activity" in download(api, **wanted).decode()
    book = openpyxl.load_workbook(io.BytesIO(download(api, format="xlsx", **wanted)))
    assert book.active["A2"].value == "No activity"


def test_a_workbook_keeps_each_cells_type_and_goes_on_to_the_next_sheet(tmp_path, monkeypatch):
    monkeypatch.setattr("ledger.core.sheets.SHEET_ROWS", 4)
    cells = ["=1+1", "漢字", "<r>&</r>", "http://example.com", Decimal("-2.50"), 10**16 + 1, 7]
    listings.write_workbook(tmp_path / "x.xlsx", ["h"], [[cell] for cell in cells])
    sheets = [[row[0] for row in sheet] for sheet in openpyxl.load_workbook(tmp_path / "x.xlsx")]
    assert [[cell.value for cell in sheet] for sheet in sheets] == [
        ["h", "=1+1", "漢字", "<r>&</r>"],
        ["h", "http://example.com", -2.5, "10000000000000001"],
        ["h", 7],
    ]
    assert sheets[0][1].data_type == "s"


def test_a_large_pack_waits_for_the_worker_and_is_built_again_if_that_worker_dies(
    api, clock, monkeypatch, tmp_path
):
    a_days_work()
    monkeypatch.setattr(exports, "SMALL_ROWS", 10)
    made = api("auditor", "POST exports/", {"export": "pack"}).json()
    file = f"GET exports/{made['id']}/file/"
    assert (made["status"], api("auditor", file).status_code) == ("queued", 409)
    Export.objects.update(status="building", started_at=clock.now)
    exports.build_waiting()
    assert Export.objects.get().status == "building"
    clock.now += timedelta(minutes=6)
    exports.build_waiting()
    assert api("auditor", f"GET exports/{made['id']}/").json()["percent"] == 100
    zipfile.ZipFile(io.BytesIO(b"".join(api("auditor", file)))).extractall(tmp_path / "unzipped")
    assert check_pack(Pack(tmp_path / "unzipped")).entries == Entry.objects.count()
    clock.now += timedelta(days=7)
    exports.build_waiting()
    assert list((tmp_path / "exports").iterdir()) == []


def test_a_mistyped_filter_is_refused_and_does_not_pass_for_no_activity(api):
    a_days_work()
    assert len(rows_of(download(api, export="wagers", player="PLAYER2"))) == 4
    for slip, cause in (({"player": "nobody"}, "named nobody"), ({"table": 99}, "no table 99")):
        refused = api("auditor", "POST exports/", {"export": "entries", **slip})
        assert (refused.status_code, cause in refused.json()["error"]["message"]) == (400, True)


def test_a_workbook_holds_times_odd_text_and_short_rows(tmp_path):
    moment = datetime.fromisoformat("2026-01-31 21:45:07")
    row = [moment, moment.date(), None, " a\nb ", "\x01_x0041_", 0, 0.25, Decimal("1234.50")]
    listings.write_workbook(tmp_path / "x.xlsx", list("abcdefgh"), [row, ["x" * 40_000]])
    sheet = openpyxl.load_workbook(tmp_path / "x.xlsx", read_only=True).active
    assert sheet.calculate_dimension() == "A1:H3"
    head, cells, (long, *_) = sheet
    midnight = moment.replace(hour=0, minute=0, second=0)
    row[1], row[4] = midnight, "_x0001__x005F_x0041_"
    assert [cell.value for cell in cells] == row
    assert (head[0].font.bold, cells[7].number_format) == (True, "#,##0.00")
    assert len(long.value) == 32_767
