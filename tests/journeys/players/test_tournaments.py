"""Tournaments in a browser."""

import re
import time
from contextlib import suppress

import pytest
from playwright.sync_api import expect

from games.models import Seat
from games.tables.players import seats
from games.tournaments import organising
from ledger.core.refusals import Refusal
from tests.games.tournaments.field import Field, all_in, meekly
from tests.support.browser import PHONE, follow
from tests.support.cast import Scene, user


def play_until(field, is_done, choose=all_in):
    """Plays for everybody, while the server's own worker runs the tournament."""
    for _ in range(400):
        if is_done():
            return
        for table_id in field.tables():
            with suppress(Refusal):  # The clock plays for a disqualified player.
                field.play_round(table_id, choose)
        time.sleep(0.1)
    raise AssertionError("it never happened")


def seat_of(name):
    return Seat.objects.filter(player=user(name), left_at=None, account=None).first()


def test_a_sit_and_go_from_the_lobby_to_the_prize(visit):
    field = Field(None, 1, entrants=2, gap_seconds=1, decide_seconds=300)
    page = visit("player1")
    follow(page, "Register: Friday")
    expect(page.get_by_role("dialog")).to_contain_text("Enter Friday for $10.50?")
    page.get_by_role("dialog").get_by_role("button", name="Register").click()
    expect(page.locator("#tournament")).to_contain_text("Your rank 1 of 2")
    expect(page.locator(".seat.mine")).to_contain_text(re.compile(r"99[05]"))
    assert "$" not in page.locator("main").inner_text()

    # The other player goes after this round, however its cards fall.
    with_a_prize = page.get_by_role("dialog").filter(has_text="You won the tournament, and $20.00!")
    organising.disqualify(user("supervisor"), field.id, user(field.names[0]), "A test")
    play_until(field, lambda: field.row.ended_at, meekly)
    expect(with_a_prize).to_be_visible()
    expect(page.locator("#tournament")).to_have_text("Standings and prizes")
    page.get_by_role("dialog").get_by_role("link", name="Standings and prizes").click()
    expect(page.locator("#standings .own")).to_contain_text("$20.00")
    follow(page, "Your rounds")
    page.get_by_role("link", name=re.compile(r"^Round \d")).last.click()
    expect(page.locator("#verdict")).to_have_class(re.compile("good"))


@pytest.mark.slow
@pytest.mark.parametrize("among_several", [False, True])
def test_the_page_follows_a_player_who_is_moved(visit, among_several):
    field = Field(None, entrants=3, seats=2, gap_seconds=1, decide_seconds=300)
    pages = {name: visit(field.enter(name)) for name in ("player1", "player2", "player3")}
    play_until(field, lambda: field.counts() == [1, 2], choose=lambda offers: None)
    watchers = {}
    for seat in field.seated():
        page = pages[str(seat.player)]
        if among_several:
            page.goto(f"/tables/?open={Scene(name=f'Jade {seat.pk}').id}&open={seat.table_id}")
        else:
            page.goto(f"/tables/{seat.table_id}/")
        shown = page.frame_locator("iframe").last if among_several else page
        expect(shown.locator(".seat.mine")).to_be_visible()
        watchers[seat.player_id] = shown
    entrants = field.row.entrants
    play_until(field, lambda: field.seated().count() == 2)
    play_until(field, entrants.filter(moves=1).exists, choose=lambda offers: None)
    moved = entrants.get(moves=1)
    shown = watchers[moved.player_id]
    expect(shown.locator("#table")).to_have_attribute("data-table", str(moved.seat.table_id))
    expect(shown.locator("#notices")).to_contain_text("You have been moved to this table.")
    shown = watchers[entrants.get(status="out").player_id]
    expect(shown.get_by_role("dialog")).to_contain_text("You finished in place 3.")


@pytest.mark.slow
@pytest.mark.parametrize(("game", "language"), [("holdem", "fa"), ("asian-stud", "en")])
def test_it_all_fits_a_phone(visit, game, language):
    field = Field(None, 5, entrants=6, game=game, chips=10_000, decide_seconds=300)
    field.enter("player1")
    page = visit("player1", PHONE)
    expect(page.get_by_role("link", name="Go to your table")).to_be_visible()
    page.context.set_extra_http_headers({"Accept-Language": language})
    table = f"/tables/{field.tables()[0]}/"
    for address in ("/", table, f"/tournaments/{field.id}/", "/tournaments/"):
        page.goto(address)
        if address == table:
            expect(page.locator("#tournament b").first).to_be_visible()
            expect(page.locator("#dock .moves")).to_be_visible()
            assert page.locator("#tournament").evaluate("bar => bar.scrollWidth <= bar.clientWidth")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.goto(table)
    seats.leave(field.tables()[0], user("player1"))
    expect(page.locator("#dock .seat-actions button")).to_have_count(1)
