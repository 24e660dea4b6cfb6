"""What a player is told away from their tables."""

import re
from datetime import UTC, datetime

import pytest
from django.utils.html import strip_tags

from games.tables import history
from ledger.controls import oversight
from tests.support.cast import FUNDS, Scene, user, wallet

pytestmark = pytest.mark.usefixtures("sqlite")


def news(client, path="/account/news/"):
    shown = re.search(r'<nav id="news".*?</nav>', client.get(path).text, re.S)[0]
    return " ".join(strip_tags(shown.replace("<", " <")).split())


def test_every_page_and_the_api_show_chips_on_tables_and_whose_turn_it_is(signed_in, api):
    poker = Scene("as-nas", ["player1", "player2"], name="Saffron")
    other = Scene(players=["player1", "player2"], stack=5000, name="Jade")
    poker.act("deal")
    (first,) = poker.on_turn()
    second = "player2" if first == "player1" else "player1"
    client = signed_in(first)
    for path in ("/", "/rounds/", "/account/", "/account/limits/", f"/tables/{poker.id}/rules/"):
        assert news(client, path) == (
            "On tables $150.00 Saffron $100.00 Your turn Jade $50.00 Between rounds"
        )
    assert news(client, f"/tables/{other.id}/") == "Saffron $100.00 Your turn"
    assert f"Waiting for {first}" in news(signed_in(second))
    me = api(first, "GET me/").json()
    assert me["balance"] + me["on_tables"] == FUNDS
    assert [(seat["chips"], seat["your_turn"], seat["waiting_for"]) for seat in me["seats"]] == [
        (10_000, True, [first]),
        (5000, False, []),
    ]
    poker.act("pause")
    assert "Saffron $100.00 Paused" in news(client)
    assert news(signed_in("player3")) == ""


def test_keeping_the_news_current_does_not_keep_a_session_alive(signed_in, clock):
    client = signed_in("player1")
    for status in (200, 302):
        clock.jump(20 * 60)
        assert client.get("/account/news/", headers={"X-Background": "1"}).status_code == status


def test_the_lobby_shows_closing_times_in_the_houses_zone(signed_in, settings):
    settings.TIME_ZONE = "Europe/Malta"
    Scene(closes_at=datetime(2090, 1, 5, 22, 30, tzinfo=UTC))
    assert "5 Jan, 23:30 CET" in signed_in("player1").get("/").text


@pytest.mark.parametrize(
    ("choice", "seats", "words"),
    [
        ("leave", [], "leave your tables"),
        ("sit-out", [True] * 2, "sitting out"),
        ("", [False] * 2, "still seated"),
    ],
)
def test_signing_out_asks_one_who_is_seated(signed_in, api, choice, seats, words):
    for game in ("as-nas", "asian-stud"):
        Scene(game, ["player1"])
    client = signed_in("player1")
    assert "go on paying antes" in client.post("/sign-out/", {"seats": "ask"}, follow=True).text
    assert client.get("/api/v1/me/").status_code == 200
    assert words in client.post("/sign-out/", {"seats": choice}, follow=True).text
    assert client.get("/api/v1/me/").status_code == 401
    assert [seat["sitting_out"] for seat in api("player1", "GET me/").json()["seats"]] == seats
    assert wallet("player1") == FUNDS - 10_000 * len(seats)
    assert signed_in("player2").post("/sign-out/", {"seats": "ask"}).url == "/sign-in/"


@pytest.mark.parametrize("prefix", ["", "/api/v1"])
def test_a_player_is_told_of_an_answer_until_they_have_opened_it(signed_in, api, prefix):
    round_id = Scene(players=["player1", "player2"]).play()["id"]
    alert, client = history.dispute(user("player1"), round_id, "Why?"), signed_in("player1")
    client.get(f"{prefix}/rounds/{round_id}/")
    assert "answered" not in client.get("/rounds/").text
    oversight.resolve_alert(user("supervisor"), alert.pk, "Because")
    for name in ("supervisor", "player2"):
        assert "been answered" not in signed_in(name).get(f"/rounds/{round_id}/").text
    assert f"dispute of round {round_id} has been answered" in news(client, "/")
    (row,) = api("player1", "GET me/disputes/").json()["results"]
    assert (row["resolution"], row["read_at"]) == ("Because", None)
    assert api("player2", "GET me/disputes/").json()["results"] == []
    assert "Because" in client.get(f"{prefix}/rounds/{round_id}/").text
    assert "answered" not in news(client, "/")
    assert "dispute answered" in client.get("/rounds/").text
