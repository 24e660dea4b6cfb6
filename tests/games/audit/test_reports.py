import re
from datetime import UTC, date, datetime

import pytest

from games.audit import daily
from games.audit.reports import chance, revenue
from games.demo import simulation
from games.models import Round, VoidRequest, Wager
from games.rules.asian_stud.game import AsianStud
from games.tables.staff import voids
from ledger.controls import approvals
from ledger.core.days import Period, calendar
from ledger.models import Alert, House
from tests.support.cast import FUNDS, Scene, user
from tests.support.tampering import run_sql

from .conftest import a_days_work

NINE_AGAINST_FOUR = "Kc 2h Qd 3h Js 5h 4c 7h 5c 7d"


def test_a_report_ties_to_the_ledger_and_says_so_when_it_does_not(either_database, clock):
    a_days_work()
    today = calendar().day_of(clock.now)
    report = revenue.report(Period(today, today))
    assert all(tie["agrees"] for tie in report.ties)
    assert [(row["game"], row["rounds"]) for row in report.games] == [
        ("as-nas", 1),
        ("asian-stud", 1),
        ("baseball", 1),
    ]
    staff = {row["name"]: row for row in report.staff}
    assert (staff["cashier"]["taken"], staff["supervisor"]["voids_approved"]) == (250, 1)
    assert revenue.of_dealer(Period(), user("dealer"))["agrees"]
    run_sql("UPDATE games_round SET house = house + 1 WHERE id = 1")
    assert [t["figure"] for t in revenue.report(Period(today, today)).ties if not t["agrees"]] == [
        "House result"
    ]
    assert not revenue.of_dealer(Period(), user("dealer"))["agrees"]


def test_a_round_that_crosses_the_end_of_a_25_hour_day_is_counted_once(
    either_database, clock, settings, stack_deck
):
    settings.TIME_ZONE, settings.CASINO_DAY_START_HOUR = "America/New_York", 6
    settings.CASINO_LARGE_WIN = 1425
    stack_deck(NINE_AGAINST_FOUR)
    # 3 November 2035 runs from 10:00 UTC until 11:00 UTC on the 4th.
    clock.now = datetime(2035, 11, 4, 10, 59, 55, tzinfo=UTC)
    scene = Scene(players=["player1"])
    scene.play()
    scene.act("deal")
    scene.move("player1", "ante", amount=500)
    clock.jump(5)
    scene.finish()
    report = revenue.report(Period(date(2035, 11, 3), date(2035, 11, 4)))
    assert [(d["rounds"], d["house"], d["commission"]) for d in report.days] == [(1, -1500, 75)] * 2
    assert [(d["tables_open"], d["tables_close"]) for d in report.days] == [
        (0, 11_425),
        (11_425, 12_850),
    ]
    assert report.days[1]["wallets_close"] == 3 * FUNDS - 10_000
    assert [win["net"] for win in report.large_wins] == [1425, 1425]
    assert all(tie["agrees"] for tie in report.ties)


def simulate_a_day(clock):
    House.objects.update(is_demo=True)
    for _ in simulation.simulate(70, seed=1, games=["asian-stud"]):
        pass
    clock.jump(86_400)
    daily.close_day(clock.now)


def test_an_honest_table_raises_no_alert_and_its_bonus_bets_are_kept_apart(sqlite, clock):
    simulate_a_day(clock)
    assert not Alert.objects.exists()
    found = chance.returns(Period())
    assert [round(series["exact_return"], 4) for series in found] == [97.0834] * 2
    assert all(series["days"][-1]["wagers"] >= chance.ENOUGH_WAGERS for series in found)
    results = [series["days"][-1]["actual"] + series["bonus"]["actual"] for series in found]
    assert sum(results) == sum(Wager.objects.values_list("net", flat=True))


def test_a_table_that_overpays_trips_the_alert(sqlite, clock, monkeypatch):
    honest = AsianStud._settle

    def overpaying(self, felt, bet, raised):
        with monkeypatch.context() as patch:
            odds = self.odds_against
            patch.setattr(
                AsianStud, "odds_against", lambda _, *v: [n * 4 if n > 0 else n for n in odds(*v)]
            )
            honest(self, felt, bet, raised)

    monkeypatch.setattr(AsianStud, "_settle", overpaying)
    simulate_a_day(clock)
    assert "Players are ahead of the band" in Alert.objects.filter(kind="return").first().message


def test_void_rounds_are_left_out_of_the_return(either_database):
    scene = Scene(players=["player1"])
    scene.play()
    scene.act("deal")
    scene.move("player1", "ante", amount=900)
    request = voids.ask(user("dealer"), Round.objects.latest("pk").pk, "Misdeal")
    approvals.decide(VoidRequest, user("supervisor"), request.pk, approve=True)
    assert chance.returns(Period())[0]["days"][-1]["antes"] == 500


@pytest.mark.parametrize("page", ["close", "reports"])
def test_a_play_chip_houses_pages_do_not_mention_the_cage(page, sqlite, signed_in, settings):
    settings.CASINO_PLAY_CHIPS = True
    shown = signed_in("auditor").get(f"/admin/{page}/", follow=True).text.partition("<h1")[2]
    assert "Tie to the ledger" in shown
    assert not re.search("(?i)deposit|withdraw|drawer|shifts", shown)
