"""The lobby's games, filters and quick seat, the page of several tables, and news of a seat."""

import re

import pytest

from games.lobby import bars
from tests.support.cast import FUNDS, Scene, new_player, user, wallet

from .conftest import Private, code_of
from .test_waiting import full_table

pytestmark = pytest.mark.usefixtures("sqlite")
DEAR = {"min_bet": 500, "max_bet": 1000}


def listed(page):
    return re.findall(r'aria-label="Play: (\w+)"', page.text)


def quick_seat(api, query="", name="player3"):
    return api(name, f"GET lobby/quick-seat/?{query}")


def test_each_game_is_summed_up_under_the_other_filters(api):
    Scene("as-nas", ["player1", "player2"])
    Scene("as-nas", ["player1"], terms=DEAR, min_buy_in=10_000)
    Scene("asian-stud", terms={"min_ante": 2500})
    games = api("player3", "GET lobby/?game=asian-stud&max_stake=500").json()["games"]
    facts = ("tables", "players", "min_stake", "max_stake")
    assert {game["game"]: [game[fact] for fact in facts] for game in games} == {
        "asian-stud": [0, 0, None, None],
        "as-nas": [2, 3, 100, 500],
    }


def test_the_filters_stay_until_they_are_cleared(signed_in):
    Scene("as-nas", name="Cheap")
    Scene("as-nas", name="Dear", terms=DEAR, min_buy_in=10_000)
    client = signed_in("player1")
    assert listed(client.get("/?min_stake=5")) == ["Dear"]
    client.get("/?game=baseball", headers={"X-Background": "1"})
    for path in ("/", "/?page=2", "/?page=nonsense"):
        page = client.get(path)
        assert (listed(page), 'value="5.00"' in page.text) == (["Dear"], True)
    assert "/quick-seat/?min_stake=5.00&amp;game=as-nas" in page.text
    client.get(re.search(r'href="([^"]*)"[^>]*>Clear the filters', page.text)[1].replace("?", "/?"))
    assert listed(client.get("/")) == ["Cheap", "Dear"]


def test_a_quick_seat_prefers_opponents_then_low_stakes_then_a_fuller_table(api):
    empty = Scene("as-nas")
    dear = Scene("as-nas", ["player1", "player2"], terms=DEAR, min_buy_in=10_000)
    one, two = Scene("as-nas", ["player1"]), Scene("as-nas", ["player1", "player2"])
    assert quick_seat(api, "min_stake=500").json()["id"] == dear.id
    for best in (two, one, dear, empty):
        assert quick_seat(api, "game=as-nas").json()["id"] == best.id
        best.sit("player3")


def test_a_quick_seat_is_never_at_a_table_that_would_refuse_the_player(api):
    full_table()
    Private(players=["player3"]).leave("player3")
    Scene("as-nas").act("pause")
    bars.bar(user("dealer"), Scene("as-nas").id, user("player3"), "Rude")
    assert code_of(quick_seat(api)) == (409, "no_free_seat")


def test_a_quick_seat_says_when_the_wallet_is_too_small(signed_in):
    Scene(min_buy_in=5000)
    page = signed_in(new_player("poor", 4999)).get("/quick-seat/", follow=True)
    assert "You need $50.00 in your wallet for a seat." in page.text


def test_a_quick_seat_leads_to_the_buy_in_and_spends_nothing(signed_in):
    scene, client = Scene(), signed_in("player1")
    assert client.get("/quick-seat/?game=asian-stud").url == f"/tables/{scene.id}/?sit=1"
    assert (wallet("player1"), scene.stacks()) == (FUNDS, {})


def test_a_seated_player_is_led_to_the_page_of_several_tables(signed_in):
    first, second, client = Scene(players=["player1"]), Scene(), signed_in("player1")
    lobby = client.get("/").text
    assert f'href="/tables/{first.id}/" aria-label="Back to your seat' in lobby
    assert f'href="/tables/?open={second.id}" aria-label="Play' in lobby
    assert client.get("/quick-seat/").url == f"/tables/?open={second.id}&sit=1"
    assert list(client.get(f"/tables/?open={second.id}").context["opened"]) == [first.id, second.id]


def test_the_page_of_several_tables_leaves_out_what_the_player_may_not_see(signed_in):
    hidden = Private(players=["player1"])
    assert signed_in("player3").get(f"/tables/?open={hidden.id}&open=999&open=x").url == "/"


def test_only_a_tables_page_may_be_framed_and_only_by_our_own_pages(signed_in):
    scene, client = Scene(players=["player1"]), signed_in("player1")

    def framing(path):
        page = client.get(path)
        return page["X-Frame-Options"], page["Content-Security-Policy"].split("; ")[8]

    assert framing(f"/tables/{scene.id}/") == ("SAMEORIGIN", "frame-ancestors 'self'")
    for path in ("/", "/tables/", "/account/", f"/tables/{scene.id}/rules/", "/tables/999/"):
        assert framing(path) == ("DENY", "frame-ancestors 'none'")


def test_a_link_in_a_tables_bar_keeps_that_table_open(signed_in):
    seated, watched = Scene(players=["player1"]), Scene()
    page = signed_in("player1").get(f"/tables/{watched.id}/").text
    assert f'href="/tables/?open={watched.id}&amp;open={seated.id}"' in page
