"""Tournaments in the pack, the seals, the reports and the close."""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

import pytest
from django.urls import reverse

from games.audit import accounting, listings, seals, totals
from games.audit.close import sign_off
from games.audit.pack import format
from games.audit.pack.check import check_pack
from games.audit.pack.check_conduct import Breach
from games.audit.pack.check_rounds import check_round
from games.audit.pack.reader import Pack
from games.audit.reports import revenue
from games.models import Round
from games.rules.engine.wagers import settle_wager
from games.rules.registry import GAMES
from games.tournaments import cancelling, entries, organising
from ledger.books.chain import BooksFault
from ledger.controls import approvals, holds
from ledger.core import clock as house_clock
from ledger.core.days import Period, calendar
from ledger.models import User
from ledger.users import exclusions
from tests.games.tournaments.field import Field, meekly
from tests.release.high_low import HighLow
from tests.support.cast import PLAYERS, Scene, new_player, user
from tests.support.pages import words
from tests.support.tampering import rehash_everything, run_sql

from .test_registers import forge, other, passes, put, read, verify

pytestmark = pytest.mark.usefixtures("sqlite")
DAY = 24 * 3600


def today():
    return calendar().day_of(house_clock.now())


def soon(seconds=5):
    return house_clock.now() + timedelta(seconds=seconds)


def cancel(field):
    asked = cancelling.ask(user("supervisor"), field.id, "A power cut")
    approvals.decide(type(asked), user("supervisor2"), asked.pk, True)
    field.finish(meekly)


def someone_is_out(field):
    return lambda: field.row.entrants.filter(status="out").exists()


@pytest.fixture
def notes(export, clock):
    """Verify the live books and a sealed pack, and return the verifier's notes."""

    def check(*days):
        clock.jump(1)
        seals.seal_until(house_clock.now())
        seals.verify_house()
        return check_pack(Pack(export(*days))).noted

    return check


def test_a_tournament_on_several_tables_verifies_with_its_hands(clock, notes):
    field = Field(clock, 7, seats=2, prizes=[50, 30, 20])
    field.finish()
    assert field.row.hands
    assert notes() == ()


@dataclass(frozen=True)
class TwoBets(HighLow):
    """It asks twice for a bet, and always takes commission on a win."""

    key = "two-bets"

    def play(self, felt):
        staked = Counter()
        for _ in range(2):
            for seat in felt.stacks:
                bet = {"action": "blind", "amount": {"min": 100, "max": 100}}
                felt.offer(seat, [{"action": "skip"}, bet], "skip", "bet")
            while felt.prompts:
                if (move := (yield)).action == "blind":
                    felt.stake(move.seat, "blind", move.amount)
                    staked[move.seat] += move.amount
        for seat in sorted(staked):
            felt.deal(seat)
            settle_wager(felt, seat, "blind", staked[seat], 1, "A win")
            felt.take_commission(seat, 5)


@pytest.mark.parametrize("is_present", [False, True])
def test_a_packages_game_forces_only_the_opening_bet_and_keeps_its_commission(
    clock, notes, monkeypatch, is_present
):
    monkeypatch.setitem(GAMES, TwoBets.key, TwoBets)
    field = Field(clock, 2, game=TwoBets.key, rounds=2, chips=5000)
    # A player who is present takes the first offer, which is to skip whenever that is allowed.
    field.finish(lambda offers: meekly(offers) if is_present else None)
    assert [each.chips for each in field.row.entrants.all()] == [5000 + 2 * 95] * 2
    assert notes() == ()


def test_the_clock_cannot_be_said_to_have_raised(clock, export):
    Field(clock, 2).finish()
    line = json.loads((export() / "rounds.jsonl").read_text().splitlines()[0])
    line["moved"][0][0] = "clock"
    with pytest.raises(BooksFault, match="'raise' cannot have been made by 'clock'"):
        check_round(line, [])


@pytest.mark.parametrize("game", sorted(GAMES))
def test_the_clocks_moves_for_absent_players_verify(clock, notes, game):
    length = {"minutes": 1} if GAMES[game].is_poker else {"rounds": 3}
    field = Field(clock, 3, game=game, decide_seconds=5, **length)
    for _ in range(100):
        field.tick(2)
    assert field.row.status == "finished"
    assert notes() == ()


def test_a_re_entry_a_refund_and_a_disqualification_verify(clock, notes):
    field = Field(clock, 4, seats=2, starts_at=soon(), late_minutes=1, re_entries=1)
    entries.unregister(field.id, user(field.enter(new_player("leaver"))))
    field.play_until(someone_is_out(field))
    field.enter(field.row.entrants.filter(status="out").first().player.username, re_enter=True)
    cheat = field.row.entrants.filter(status="in").first().player
    organising.disqualify(user("supervisor"), field.id, cheat, "Cheating")
    field.finish()
    assert notes() == ()


@pytest.mark.parametrize("ending", [{"game": "asian-stud", "rounds": 2}, {"minutes": 1}])
def test_an_ending_by_chips_verifies(clock, notes, ending):
    field = Field(clock, 3, **ending)
    field.play_until(lambda: field.row.ended_at, meekly, seconds=15)
    assert notes() == ()


@pytest.mark.parametrize("when", ["registering", "playing", "later"])
def test_a_cancelled_tournament_verifies(clock, notes, when):
    field = Field(clock, 4, seats=2, entrants=4 + (when == "registering"))
    if when != "registering":
        field.play_until(Round.objects.filter(status="finished").exists, meekly)
    if when == "later":
        field.play_until(someone_is_out(field))
    cancel(field)
    assert (field.row.status, notes()) == ("cancelled", ())


def test_each_side_of_a_packs_edge_says_what_it_could_not_verify(clock, notes):
    field, first = Field(clock, 3), today()
    field.play_until(Round.objects.filter(status="finished").exists, meekly)
    organising.set_paused(user("supervisor"), field.id, True)
    field.tick()
    field.play_round(field.tables()[0], meekly)
    clock.jump(DAY)
    organising.set_paused(user("supervisor"), field.id, False)
    field.finish()
    (before,), (after,) = notes(first, first), notes(today(), today())
    assert "had not ended" in before
    assert "entries and rounds from before this period" in after
    assert notes(first, today()) == ()


ENTRANT = "UPDATE games_entrant SET {} WHERE place = {}"
FORGERIES = {
    ENTRANT.format("place = 3", 1): "should have place 1 and a prize of 2000",
    ENTRANT.format("prize = 1", 2): "should have place 2 and a prize of 0",
    ENTRANT.format("chips = chips + 1", 2): "did not finish as the rounds show",
    ENTRANT.format("is_disqualified = true", 2): "is not in the staff log",
    ENTRANT.format("status = 'withdrawn'", 2): "was refunded after playing",
    "INSERT INTO games_entrant (tournament_id, player_id, key, entered_at, status, moves,"
    " is_disqualified, prize) SELECT 1, created_by_id, 'k', created_at, 'withdrawn', 0, false, 5"
    " FROM games_tournament": "was refunded and placed",
    ENTRANT.format("status = 'in'", 2): "is not placed",
    "DELETE FROM games_entrant WHERE place = 2": "played with no entry",
    "UPDATE games_tournament SET chips = 999": "began with 1000 chips",
    "UPDATE games_tournament SET fee = 49": "entry transfers of user .* make 1050, not 1049",
    "UPDATE games_tournament SET rounds = 99": "of 99 rounds",
    """UPDATE games_tournament SET hands = '[["0", "9"]]'""": "played twice in one hand",
    """UPDATE games_tournament SET levels = '[{"seconds":9,"terms":{"ante":1}}]'""": "its level",
    "UPDATE games_table SET tournament_id = NULL": "it replays to",
    "UPDATE ledger_transfer SET kind = 'prize' WHERE kind = 'fee'": "a tournament's accounts",
    "UPDATE ledger_user SET is_staff = true WHERE username = 't1p0'": "entered tournament 1, and",
}


def heads_up(clock):
    field = Field(clock, 2)
    field.play_until(lambda: Round.objects.filter(status="finished").count() > 1, meekly)
    field.finish()
    return field


@pytest.mark.parametrize("forgery", FORGERIES)
def test_a_forged_tournament_fails(clock, export, forgery):
    heads_up(clock)
    run_sql(forgery)
    rehash_everything()
    with pytest.raises(BooksFault, match=FORGERIES[forgery]):
        check_pack(Pack(export()))


def test_forged_rows_of_a_pack_fail(clock, export):
    heads_up(clock)
    pack = export()
    for name, change, fault in (
        (format.TOURNAMENTS, list.clear, "has entrants, but is not in"),
        (format.TOURNAMENTS, put(0, at="1969-01-01T00:00:00.000000Z"), "did not end here"),
        ("rounds.jsonl", put(0, wagers=[[1]]), "yet it moved money"),
    ):
        with pytest.raises(BooksFault, match=fault):
            check_pack(Pack(forge(pack, name, change)))


def test_a_round_that_took_commission_fails(clock, export):
    Scene("holdem", PLAYERS).play()
    line = next(Pack(export()).rounds())
    assert line["result"]["commission"]
    with pytest.raises(BooksFault, match="yet took commission"):
        check_round(line | {"tournament": 1, "wagers": []}, [])


@pytest.mark.parametrize(
    ("forgery", "fault"),
    [
        ("UPDATE games_tournament SET fee = 60", "its fees should come to 120"),
        ("UPDATE ledger_transfer SET amount = 1999 WHERE kind = 'prize'", "not all paid out"),
    ],
)
def test_money_is_tied_even_if_the_entries_are_in_an_earlier_pack(clock, export, forgery, fault):
    field = Field(clock, 2)
    clock.jump(DAY)
    field.finish()
    as_transfer = "(SELECT t.amount FROM ledger_transfer t WHERE t.id = transfer_id)"
    run_sql(forgery, f"UPDATE ledger_entry SET amount = amount / abs(amount) * {as_transfer}")
    rehash_everything()
    with pytest.raises(BooksFault, match=fault):
        check_pack(Pack(export(today(), today())))


@pytest.mark.parametrize(
    "fault", ["an entry of funds that were on hold", "entered tournament 1 after"]
)
def test_an_entry_that_should_have_been_refused_is_a_breach(clock, export, monkeypatch, fault):
    if "hold" in fault:
        holds.place(user("supervisor"), user("player1"), "Checks")
    else:
        exclusions.start_break(user("player1"), soon(DAY))
    clock.jump(2)
    monkeypatch.setattr(entries, "require_allowed", lambda *_: None)
    Field(clock, entrants=2).enter("player1")
    with pytest.raises(Breach, match=fault):
        check_pack(Pack(export()))


def test_chips_that_appear_between_rounds_fail(clock, export):
    field = Field(clock, 2)
    field.play_until(Round.objects.filter(status="finished").exists, meekly)
    field.play_round(field.tables()[0], meekly)
    run_sql(
        "UPDATE games_seat SET chips = chips + 1", "UPDATE games_table SET version = version + 1"
    )
    field.finish()
    with pytest.raises(BooksFault, match=r"began it with \d+ chips, but had"):
        check_pack(Pack(export()))


@pytest.mark.parametrize(
    "forge_levels",
    [
        lambda first, *rest: [first | {"seconds": 600}, *rest],
        lambda first, second, *rest: [second | {"seconds": 0}, first | {"seconds": 0}, *rest],
    ],
)
def test_a_level_that_came_early_or_came_back_fails(clock, export, forge_levels):
    field = Field(clock, 2, level_seconds=5)
    field.play_until(Round.objects.filter(terms__big_blind=20).exists, meekly)
    field.finish()
    check_pack(Pack(export()))
    run_sql(f"UPDATE games_tournament SET levels = '{json.dumps(forge_levels(*field.row.levels))}'")
    with pytest.raises(BooksFault, match="not played at the stakes of its level"):
        check_pack(Pack(export()))


def test_a_cancellation_that_nobody_approved_fails(clock, export):
    (field := Field(clock, 2)).tick()
    with entries.locked(field.id) as found:
        organising.cancel(found, "A power cut")
    field.finish(meekly)
    with pytest.raises(BooksFault, match="cancelled with no approved request"):
        check_pack(Pack(export()))


def test_an_early_ending_fails(clock, export):
    field = Field(clock, 2, minutes=1)
    field.play_until(lambda: field.row.ended_at, meekly, seconds=30)
    run_sql("UPDATE games_tournament SET minutes = 60")
    with pytest.raises(BooksFault, match="ended early, with 2 players left"):
        check_pack(Pack(export()))


def test_a_seal_covers_the_results(clock, notes):
    heads_up(clock)
    notes()
    run_sql(ENTRANT.format("place = 3", 2))
    with pytest.raises(BooksFault, match=r"no longer matches .* tournaments"):
        seals.verify_house()


def test_no_cell_of_a_sealed_tournament_can_be_changed(clock, notes, export):
    heads_up(clock)
    notes()
    pack = export()
    for name in (format.TOURNAMENTS, format.ENTRANTS):
        for column, value in read(pack, name)[0].items():
            assert not passes(verify, forge(pack, name, put(0, **{column: other(value)}))), column


def test_fees_are_revenue_on_the_day_that_they_are_booked(clock, notes, signed_in):
    field, first = Field(clock, 3, entrants=4), today()
    User.objects.filter(username=field.names[0]).update(is_practice=True)
    clock.jump(DAY)
    entries.unregister(field.id, user(field.names[1]))
    for name in ("late", "later"):
        field.enter(new_player(name))
    field.finish()
    totals.fill(house_clock.now(), 5)
    sign_off.sign(user("supervisor"), first, "Seen")
    report = revenue.report(Period(first, today()))
    shown = [(day["revenue"], day["practice"], day["prizes_close"]) for day in report.days]
    assert shown == [(100, 50, 3000), (50, 0, 0)]
    assert [(row["name"], row["revenue"]) for row in report.tables] == [("Tournament fees", 150)]
    assert all(tie["agrees"] for tie in report.ties)
    assert (first, "commission", 0, 100) in accounting.journal_rows(Period(first, first))
    assert notes() == ()
    page = signed_in("supervisor").get(reverse("admin:close"), {"day": first})
    assert "Prize pools" in words(page)


def test_chips_are_in_no_file_of_money(clock, export):
    heads_up(clock)
    pack = Pack(export())
    assert [*pack.rows(format.ROUNDS), *pack.rows(format.WAGERS)] == []
    assert not listings.select("rounds", Period(), {})
