"""What players see of a tournament."""

import tomllib
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from games.models import Entrant, Round
from games.tables.engine.view import current_views
from games.tournaments import following, standings
from ledger.core import languages
from tests.support.cast import Scene, user
from tests.support.pages import words

from .field import Field, meekly
from .test_play import cancel, soon

pytestmark = pytest.mark.usefixtures("sqlite")


def get(name, address):
    client = Client()
    client.force_login(user(name))
    return client.get(address)


def text(name, address):
    return " ".join(words(get(name, address).content.decode()).split())


@pytest.fixture
def played(clock):
    """A tournament that has played one round, and that round."""
    field = Field(clock, 3)
    ended = Round.objects.exclude(ended_at=None)
    field.play_until(ended.exists, meekly)
    return field, ended.first()


def test_only_a_tournaments_table_is_worded_in_chips(played):
    view = current_views(played[1].table_id).public
    assert view["limits"] == "Blinds 5 and 10, no-limit"
    assert view["tournament"]["next_limits"] == "Blinds 10 and 20, no-limit"
    assert view["round"]["commentary"]
    assert "$" not in str(view)
    assert "$" in Scene().view()["limits"]


def test_chips_are_written_in_the_readers_numerals(played):
    with languages.speaking(languages.find("fa")):
        assert "۱٬۵۰۰" in played[1].table.show_amount(1500)


def test_the_pages_of_its_tables_and_rounds_are_in_chips(played):
    field, ended = played
    table = f"/tables/{ended.table_id}/"
    for address in (table, f"{table}rules/", f"/rounds/{ended.pk}/"):
        page = get(field.names[0], address).content.decode()
        assert " data-chips>" in page
        assert "$" not in page.partition("<body")[2]
    assert " data-chips>" not in get(field.names[0], "/").content.decode()


def test_a_round_shows_its_arithmetic_and_offers_no_correction(played):
    field, ended = played
    page = get("supervisor", f"/rounds/{ended.pk}/")
    assert sorted(str(wager.player) for wager in page.context["wagers"]) == field.names
    assert "correct" not in page.context["forms"]


def test_a_player_finds_their_rounds_and_another_does_not(played):
    field, ended = played
    address = f"/tournaments/{field.id}/rounds/"
    assert f"Round {ended.pk}" in text(field.names[0], address)
    assert f"Round {ended.pk}" not in text("player1", address)


def test_hand_histories_are_in_chips(played):
    field, _ = played
    address = "/api/v1/me/hands/"
    hand = tomllib.loads(b"".join(get(field.names[0], address).streaming_content).decode())["1"]
    assert hand["starting_stacks"] == [1000] * 3
    assert "currency" not in hand


def test_missed_rounds_are_summed_in_chips(played):
    field, ended = played
    address = f"/api/v1/tables/{ended.table_id}/missed/?after=0&until=1"
    nets = {name: get(name, address).json()["net"] for name in field.names}
    assert nets == {str(seat.player): seat.chips - 1000 for seat in field.seated()}
    assert any(nets.values())


def test_the_news_goes_from_an_entry_to_a_seat_with_no_money(clock):
    field = Field(clock, 2, starts_at=soon())
    assert "Friday Starts" in text(field.names[0], "/account/news/")
    field.tick(61)
    news = text(field.names[0], "/account/news/")
    assert "Friday 1 · 1,000" in news
    assert "$" not in news
    assert "Starts" not in news


def test_the_page_offers_only_what_its_reader_can_do(clock):
    field = Field(clock, 2, starts_at=soon())

    def offers(name):
        page = get(name, f"/tournaments/{field.id}/").content.decode()
        return [route for route in ("register", "unregister") if f'data-route="{route}"' in page]

    readers = "player1", field.names[0], "supervisor"
    assert [*map(offers, readers)] == [["register"], ["unregister"], []]
    field.tick(61, times=2)
    assert [*map(offers, readers)] == [[], [], []]


def test_one_who_busts_during_late_registration_is_offered_re_entry(clock):
    field = Field(clock, 6, starts_at=soon(1), seats=3, late_minutes=30, re_entries=1)
    out = Entrant.objects.filter(status="out")
    field.play_until(out.exists)
    assert 'data-again="1"' in get(str(out[0].player), f"/tournaments/{field.id}/").content.decode()


def test_late_registration_counts_down_while_the_clock_runs(clock):
    field = Field(clock, 2, starts_at=soon(1), late_minutes=5, decide_seconds=600)
    assert field.detail()["entries_close_at"] is None
    field.tick(2, times=2)
    closes_at = field.detail()["entries_close_at"]
    assert closes_at == clock.now + timedelta(minutes=5) - field.row.elapsed
    assert "Registration closes in" in text("player1", f"/tournaments/{field.id}/")
    field.tick((closes_at - clock.now).total_seconds() - 1)
    assert field.row.takes_entries
    field.tick(1)
    assert (field.row.takes_entries, field.detail()["entries_close_at"]) == (False, None)
    assert "Registration closes in" not in text("player1", f"/tournaments/{field.id}/")


def test_players_are_told_their_results(clock):
    field = Field(clock, 3, prizes=[70, 30])
    first = field.finish()[0]["name"]
    address = f"/api/v1/tables/{field.row.tables.get().pk}/entry/"
    assert get(first, address).json()["result"] == "You won the tournament, and $21.00!"
    assert "$10.50 1 $21.00" in text(first, "/tournaments/")
    assert get("player1", address).status_code == 404


def test_players_are_told_of_a_refund(played):
    field, _ = played
    cancel(field)
    field.finish(meekly)
    page = text(field.names[0], f"/tournaments/{field.id}/")
    assert "It was cancelled: A power cut" in page
    assert "Your buy-in and fee were refunded." in page


def test_a_large_fields_standings_are_read_once(played, monkeypatch):
    monkeypatch.setattr(following, "PAGE", 2)
    first, second = standings.every().get(), standings.every().get()
    rows = following.ranked(first)
    with CaptureQueriesContext(connection) as queries:
        assert following.ranked(second) == rows
    assert not queries


def test_one_that_was_cancelled_before_its_start_shows_no_prize_pool(clock):
    field = Field(clock, 1, entrants=6)
    cancel(field)
    field.tick()
    page = text(field.names[0], f"/tournaments/{field.id}/")
    assert "Prize pool$0.00" in page
    assert "Any entries were refunded." in page


def test_the_page_warns_that_re_entry_can_close_early(clock):
    field = Field(clock, starts_at=soon(), late_minutes=30, re_entries=1)
    assert "close early if only one player is left" in text("player1", f"/tournaments/{field.id}/")
