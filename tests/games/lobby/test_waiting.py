import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from games.lobby import listing
from games.models import Table
from games.tables.engine import waiting
from games.tables.engine.locking import locked
from games.tables.players import seats
from games.tables.staff import dealer_actions
from ledger.core.refusals import Refusal
from tests.games.tables.engine.test_races import race
from tests.support.cast import Scene, new_player, user

from .conftest import Private, code_of

HOLD = waiting.RESERVATION.total_seconds()


def full_table(*in_line):
    scene = Scene("as-nas", ["player1", "player2"], capacity=2)
    for name in in_line:
        seats.join_waiting_list(scene.id, user(new_player(name)))
    return scene


def line(scene):
    return [(place["name"], bool(place["until"])) for place in scene.view()["waiting"]]


def test_a_freed_seat_is_held_for_each_in_turn(house, api, clock):
    scene = full_table("first", "second", "third")
    at = f"tables/{scene.id}"
    assert code_of(api("player1", f"POST {at}/wait/", {"waiting": True})) == (409, "already_seated")
    api("first", f"POST {at}/wait/", {"waiting": True})
    scene.act("deal")
    scene.leave("player2")
    assert line(scene) == [("first", False), ("second", False), ("third", False)]
    scene.finish()
    assert line(scene) == [("first", True), ("second", False), ("third", False)]
    assert api("player3", "GET tables/").json()[0]["free_seats"] == 0
    assert api("first", "GET lobby/?game=baseball").json()["yours"][0]["held_until"]
    for name in ("second", "player3"):
        refused = api(name, f"POST {at}/sit/", {"amount": 10_000}, key="k")
        assert code_of(refused) == (409, "table_full")

    scene.act("pause")
    clock.pass_(HOLD)
    assert line(scene) == [("second", True), ("third", False)]
    api("second", f"POST {at}/wait/", {"waiting": False})
    scene.sit("third")
    assert Table.objects.values_list("waiting", "due_at").get() == (None, None)


def test_nobody_loses_their_place_while_they_could_not_have_sat(house, clock):
    scene = full_table("first")
    scene.leave("player2")
    dealer_actions.set_gaming_stopped(user("supervisor"), True, "A drill")
    clock.pass_(10 * HOLD)
    dealer_actions.set_gaming_stopped(user("supervisor"), False, "It is over")
    assert line(scene) == [("first", True)]
    scene.act("close")
    assert line(scene) == []


def test_a_hold_is_made_longer_for_a_payment_only_once(house, clock):
    scene = full_table("first")
    scene.leave("player2")
    for wait in (HOLD - 1, 14):
        clock.pass_(wait)
        with locked(scene.id) as state:
            waiting.claim_seat(state, user("first").pk)
    assert line(scene) == [("first", True)]
    clock.pass_(1)
    assert line(scene) == []


def test_the_first_in_line_wins_a_race_for_the_freed_seat(postgres):
    scene = full_table("first", "second")
    race(lambda: scene.leave("player2"), lambda: scene.sit("second"), lambda: scene.sit("player3"))
    ends = race(*(lambda n=name: scene.sit(n) for name in ("player3", "second", "first")))
    assert ends == ["table_full", "table_full", "ok"]
    assert line(scene) == [("second", False)]
    with pytest.raises(Refusal):
        scene.sit("second")
    assert len(listing.seen_by(user("second").pk)["yours"]) == 1


def test_a_move_takes_the_same_queries_at_a_private_table_with_a_line(house, api):
    def queries(scene):
        scene.act("deal")
        name = scene.on_turn()[0]
        move = scene.asked(name) | {"action": "check"}
        api(name, "GET me/")
        with CaptureQueriesContext(connection) as captured:
            assert api(name, f"POST tables/{scene.id}/moves/", move).status_code == 200
        return len(captured)

    hidden = Private(capacity=2)
    api("player3", "POST private-tables/join/", {"invitation": hidden.code})
    seats.join_waiting_list(hidden.id, user("player3"))
    assert queries(hidden) == queries(full_table())


def test_the_lobby_filters_and_shows_who_sits_where_and_the_average_pot(house, api, signed_in):
    low = Scene("as-nas", ["player1", "player2"], capacity=2)
    high = Scene("baseball", terms={"min_bet": 500, "max_bet": 1000})
    pots = [sum(win["amount"] for win in low.play()["wins"]) for _ in range(2)]
    low.act("deal")
    low.move(low.on_turn()[0], "bet", amount=200)
    low.move(low.on_turn()[0], "fold")  # An uncalled bet is no part of the pot.

    def found(query):
        return [table["id"] for table in api("player3", f"GET lobby/?{query}").json()["tables"]]

    card = api("player3", "GET lobby/").json()["tables"][0]
    assert card["average_pot"] == (sum(pots) + 200) // 3
    assert [(each["seat"], each["name"]) for each in card["players"]] == [
        (1, "player1"),
        (2, "player2"),
    ]
    assert found("game=baseball") == found("min_stake=101") == found("free=true") == [high.id]
    assert found("max_stake=499") == [low.id]
    page = signed_in("player3").get("/?min_stake=5&max_stake=lots").text
    assert f"/tables/{high.id}/" in page
    assert f"/tables/{low.id}/" not in page
    assert "errorlist" in page


def test_a_lobby_of_500_tables_takes_the_same_queries_and_gives_a_small_answer(
    postgres, api, signed_in
):
    Scene("as-nas", ["player1", "player2"]).play()
    client = signed_in("player1")

    def costs():
        with CaptureQueriesContext(connection) as captured:
            # In the background, or each new minute would renew the session with one more query.
            answers = client.get("/api/v1/lobby/"), client.get("/", headers={"X-Background": "1"})
        return len(captured), max(len(answer.content) for answer in answers)

    costs()
    few, _ = costs()
    Table.objects.bulk_create(
        Table(name=f"T{n}", game="baseball", terms={"ante": n}, capacity=6, status="open")
        for n in range(499)
    )
    many, size = costs()
    assert (many, size < 40_000) == (few, True)
    last = api("player1", "GET lobby/?page=99").json()
    assert (last["count"], last["page"], len(last["tables"])) == (500, 21, 20)


@pytest.mark.parametrize("query", ["min_stake=1.5", "max_stake=0", "free=maybe", "game=chess"])
def test_the_lobby_refuses_a_bad_filter_by_name(sqlite, api, query):
    answer = api("player1", f"GET lobby/?{query}")
    assert list(answer.json()["error"]["fields"]) == [query.partition("=")[0]]


def test_every_other_page_has_news_of_a_place_in_line_and_of_a_reserved_seat(house, signed_in):
    scene, other = full_table("first", "second"), Scene()
    first, second = signed_in("first"), signed_in("second")
    assert "Number 2 in line" in second.get("/rounds/").text
    assert "in line" not in signed_in("player3").get("/rounds/").text
    scene.leave("player2")
    for path in ("/", "/account/", f"/tables/{other.id}/", f"/tables/?open={other.id}"):
        assert f'<template data-table="{scene.id}"' in first.get(path).text
        assert "<template" not in second.get(path).text
    for path in (f"/tables/{scene.id}/", f"/account/news/?open={scene.id}"):
        assert "<template" not in first.get(path).text
