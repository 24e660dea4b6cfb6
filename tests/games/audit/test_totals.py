"""Reports come from the days' totals, and a seal from one day's rows."""

import io
import re

import openpyxl
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from games.audit import daily, seals, totals
from games.audit.reports import chance, revenue
from games.models import DayTotal, Seal, SealCheck, Wager
from ledger.books import verify
from ledger.books.chain import BooksFault
from ledger.core.days import ONE_DAY, Period, calendar
from ledger.models import Alert, Entry, LogLine, User
from tests.support import pages
from tests.support.cast import PLAYERS, Scene, deposit, user
from tests.support.tampering import rehash_everything, run_sql

from .conftest import a_days_work

slow_sqlite = pytest.param("sqlite", marks=pytest.mark.slow)


def sheets(response):
    book = openpyxl.load_workbook(io.BytesIO(response.getvalue()))
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    return {sheet.title: list(sheet.values) for sheet in book}


@pytest.fixture(params=["postgres", slow_sqlite])
def year(request, clock, settings):
    """A period that ends with a few days of play. One round lasts for three of them."""
    request.getfixturevalue(request.param)
    settings.CASINO_LARGE_WIN = 1
    User.objects.filter(username="player3").update(is_practice=True)
    first = calendar().day_of(clock.now)
    crossing = a_days_work()
    clock.jump(3 * 86_400)
    crossing.act("pause")
    crossing.act("resume")
    crossing.finish()
    clock.jump(86_400)
    return Period(first - 360 * ONE_DAY, first + 3 * ONE_DAY)


@pytest.fixture
def report(year, clock):
    """The year's revenue, from stored totals."""
    daily.close_day(clock.now)
    return revenue.report(year)


def test_a_year_is_the_same_from_rows_or_totals_and_then_reads_no_entry(year, clock):
    def reports():
        made = revenue.report(year)
        return made, chance.returns(year), revenue.of_dealer(year, user("dealer"))

    from_rows = reports()
    totals.fill(clock.now, seconds=0)  # The newest day only, as soon after an upgrade.
    assert totals.unstored(year, clock.now)[:1] == [year.last - ONE_DAY]
    assert reports() == from_rows
    daily.close_day(clock.now)
    with CaptureQueriesContext(connection) as queries:
        assert reports() == from_rows
    assert not [q["sql"] for q in queries if re.search(r"SUM\(|COUNT\(", q["sql"])]
    seals.verify_house()


def test_a_years_revenue_adds_up_and_keeps_practice_players_apart(report):
    assert (len(report.days), all(tie["agrees"] for tie in report.ties)) == (364, True)
    assert sum(month["total"] for month in report.months) == sum(g["total"] for g in report.games)
    stud, theirs = report.games[1], Wager.objects.get(round=1, player=user("player3"))
    assert (stud["practice"], stud["revenue"]) == (-theirs.net, stud["total"] + theirs.net)


def test_each_report_downloads_as_a_workbook_by_page_and_api(year, report, api, signed_in):
    days = f"first={year.first}&last={year.last}"
    auditor = signed_in("auditor")
    assert "By month" in pages.words(auditor.get(f"/admin/reports/?{days}"))
    book = sheets(auditor.get(f"/admin/reports/?{days}&format=xlsx"))
    assert len(book["By gaming day"]) == 365
    assert {row[0] for row in book["By table"][1:]} == {"=Jade", "Test"}
    assert book["By game"][2][4] == report.games[1]["revenue"] / 100
    asked = {"from": year.first, "to": year.last, "format": "xlsx"}
    assert sheets(api("auditor", "GET reports/takings/", asked)) == book
    for name in ("returns", "voids", "cards", "operators", "shift"):
        assert sheets(api("supervisor", f"GET reports/{name}/", asked))
    for name in ("reports/return", "reports/voids", "reports/cards", "reports/operators", "shift"):
        assert sheets(signed_in("supervisor").get(f"/admin/{name}/?{days}&format=xlsx"))
    assert LogLine.objects.filter(action="download").count() == 12


def test_a_report_may_reach_far_before_and_after_the_books(report, api):
    ever = api("auditor", "GET reports/takings/", {"from": "2000-01-01", "to": "2999-12-31"})
    assert ever.json()["games"] == report.games


def test_totals_stored_for_another_start_of_day_are_not_used(year, report, settings):
    settings.CASINO_DAY_START_HOUR = 12
    assert revenue.report(Period(year.first, year.last + ONE_DAY)).games == report.games


def test_a_change_to_any_part_of_the_stored_totals_is_found(report):
    for part in DayTotal.objects.exclude(rows=[]).values_list("part", flat=True).distinct():
        total = DayTotal.objects.filter(part=part).exclude(rows=[]).first()
        run_sql(f"UPDATE games_daytotal SET part = 'x' WHERE id = {total.pk}")
        DayTotal.objects.create(part=part, rows=total.rows[1:], **total.span._asdict())
        with pytest.raises(BooksFault, match=r"stored totals of \S+ \(\w+\) are not"):
            totals.verify()
        run_sql(
            f"DELETE FROM games_daytotal WHERE id = {DayTotal.objects.latest('pk').pk}",
            f"UPDATE games_daytotal SET part = '{part}' WHERE id = {total.pk}",
        )


@pytest.fixture
def week(sqlite, clock, settings):
    """Sealed each day, with no time for rechecks."""
    settings.CASINO_RECHECK_MINUTES = 0
    Scene("as-nas", PLAYERS).play()
    for _ in range(4):
        deposit("player1", 100)
        clock.jump(86_400)
        daily.close_day(clock.now)


def test_a_seal_reads_one_days_entries_and_still_sees_an_old_rewrite(week, clock, monkeypatch):
    read, rows = [], verify.rows
    monkeypatch.setattr(verify, "rows", lambda found: (read.append(r) or r for r in rows(found)))
    deposit("player1", 100)
    clock.jump(86_400)
    daily.close_day(clock.now)
    assert len(read) == 2 < Entry.objects.count()

    run_sql("UPDATE ledger_transfer SET reason = 'x' WHERE kind = 'ante'")
    rehash_everything()  # Of accounts that have not moved since the first day.
    with pytest.raises(BooksFault, match="no longer matches the accounts' chains"):
        seals.seal_until(clock.now)


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        ("UPDATE ledger_transfer SET reason = 'x' WHERE kind = 'ante'", "hash does not match"),
        ("UPDATE games_wager SET outcome = 'x'", "no longer matches the rounds"),
        ("UPDATE games_daytotal SET rows = '[]' WHERE part = 'play'", "stored totals"),
    ],
)
def test_old_days_are_rechecked_in_turn_within_the_budget(
    week, clock, settings, api, signed_in, edit, fault
):
    run_sql(edit)
    with pytest.raises(BooksFault, match=fault):
        seals.verify_house()
    settings.CASINO_RECHECK_MINUTES = 1e-9  # Which the first check of a day uses up.
    SealCheck.objects.update(at=clock.now)
    SealCheck.objects.filter(seal=Seal.objects.latest("until")).delete()  # As for a released seal.
    for _ in range(2):
        daily.recheck_for(clock.now, seconds=60)
    assert SealCheck.objects.filter(seconds__gt=0).count() == 1
    assert not Alert.objects.exists()

    settings.CASINO_RECHECK_MINUTES = 60
    for _ in range(2):  # The second day is sealed in spite of the alert.
        clock.jump(86_400)
        daily.close_day(clock.now)
    assert fault in Alert.objects.get(kind="books").message
    newest, *_ = listed = api("auditor", "GET seals/").json()["results"]
    assert newest["until"].startswith(str(calendar().day_of(clock.now)))
    assert len({seal["checked_at"] for seal in listed}) == 1
    assert [fault in seal["fault"] for seal in listed].count(True) == 1
    assert fault in pages.words(signed_in("auditor").get("/admin/seals/"))
