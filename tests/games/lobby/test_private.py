import re
from itertools import permutations

import pytest

from games import tasks
from games.audit import listings
from games.demo import practice
from games.lobby import chat, policy, private
from games.models import Invitation, Round, Seat, Table
from games.rules.fairness.proof import check_proof
from games.tables import history
from games.tables.players import seats
from games.tables.staff import setup
from ledger.core.days import Period
from ledger.core.refusals import Refusal
from ledger.models import Alert, House, LogLine, User
from tests.casino.test_routes import address, routes
from tests.games.audit.conftest import export  # noqa: F401
from tests.games.audit.test_pack import verify
from tests.support import pages
from tests.support.cast import FUNDS, Scene, user, wallet

from .conftest import Private, code_of

pytestmark = pytest.mark.usefixtures("house")
NEW = {"name": "Friday", "game": "as-nas"}


def test_only_a_manager_switches_private_tables_on_and_it_is_logged(api, signed_in):
    assert code_of(api("player1", "POST private-tables/", NEW)) == (403, "no_private_tables")
    assert "Open a private table" not in signed_in("player1").get("/").text
    switch = {"allowed": True, "reason": "Trying it"}
    assert code_of(api("supervisor", "PATCH private-tables/policy/", switch))[0] == 403
    assert signed_in("supervisor").post("/admin/private-tables/", switch).status_code == 403

    page = signed_in("manager").get("/admin/private-tables/")
    assert "above the maximum" in pages.send(page, "seen", min_stake="99", reason="r").text
    pages.send(page, "seen", allowed="on", max_stake="5", reason="Trying it")
    assert LogLine.objects.get(action="set_private_tables").after == {
        "allowed": True,
        "max_stake": 500,
    }
    assert "Maximum stake: $5.00" in signed_in("auditor").get("/admin/log/").text
    assert api("player1", "POST private-tables/", NEW).status_code == 201


def test_a_host_is_held_to_the_houses_bounds(api):
    scene = Private()
    for terms in (
        {"max_bet": 2001},
        {"ante": 2001},
        {"min_bet": 9},
        {"commission_bps": 249},
        {"commission_bps": 501},
        {"commission_cap": 0},
    ):
        opened = api("player2", "POST private-tables/", NEW | {"terms": terms})
        changed = api("player1", f"PATCH tables/{scene.id}/hosting/", {"terms": terms})
        assert code_of(opened) == code_of(changed) == (400, "out_of_bounds")
    for wrong in (
        {"game": "asian-stud"},
        {"name": "\u202e"},
        {"capacity": 30},
        {"terms": {"x": 1}},
    ):
        assert api("player2", "POST private-tables/", NEW | wrong).status_code == 400
    assert api("player2", "POST private-tables/", NEW | {"practice": True}).status_code == 409

    first, again = (api("player1", "POST private-tables/", NEW).json() for _ in range(2))
    assert first == again
    third = api("player1", "POST private-tables/", NEW | {"name": "Saturday"})
    assert code_of(third) == (409, "too_many_tables")
    assert code_of(api("player2", f"GET tables/{scene.id}/hosting/")) == (403, "not_host")


BODIES = {
    "post-blind": {"post": True},
    "time-bank": {"round": 1, "prompt": 1},
    "moves": {"round": 1, "prompt": 1, "action": "fold"},
    "cut": {"number": 2, "cut": "x"},
    "missed": {"after": 0, "until": 1},
    "sit": {"amount": 10_000},
    "top-up": {"amount": 100},
    "sit-out": {"out": True},
    "wait": {"waiting": True},
    "chat": {"text": "Hello"},
    "remove": {"player": "player2"},
    "dispute": {"reason": "Why"},
    "show": {"round": 1},
    "purchase": {"key": "k"},
}


@pytest.mark.parametrize("name", ["player3", "cashier"])
def test_to_others_every_route_answers_as_if_there_were_no_such_table(signed_in, name):
    scene = Private()
    scene.play()
    chat.write(user("player1"), scene.id, "Between friends")
    scene.act("deal")
    client, hidden = signed_in(name), 0

    def answer(method, route, table_id):
        body = BODIES.get(route.rstrip("/").rpartition("/")[2], {})
        as_json = (
            {"content_type": "application/json"} if "api/" in route and method != "get" else {}
        )
        send = getattr(client, method)
        got = send(address(route, table_id), body, headers={"Idempotency-Key": "k"}, **as_json)
        return got.status_code, re.sub(
            rf"\w{{64}}|tables%2F{table_id}%2F", "", got.getvalue().decode()
        )

    for method, route, _ in routes():
        if route == "sign-out/" or "schema" in route:
            continue
        status, text = answer(method, route, scene.id)
        if "table_id" in route:
            assert (status, text) == answer(method, route, 999), f"{method} {route}"
            assert status in (403, 404), f"{method} {route}"
            hidden += status == 404
        elif name == "player3":  # A cashier's books name the table of each buy-in.
            assert not re.search(f"Hideaway|Between friends|{scene.code}", text), route
    assert hidden > (20 if name == "player3" else 5)
    with pytest.raises(Refusal, match="no such table"):
        scene.sit("player3")
    assert "Hideaway" in signed_in("player2").get("/").text
    assert "Hideaway" in signed_in("supervisor").get("/admin/floor/").text


def test_a_link_admits_until_it_is_renewed(api, signed_in):
    scene = Private(players=["player1"])
    link = api("player1", f"GET tables/{scene.id}/hosting/").json()["invitation"]
    assert scene.code in link
    assert scene.code not in str(Invitation.objects.values().get())
    client = signed_in("player2")
    assert "invites you" in client.get(link).text
    assert client.get(f"/tables/{scene.id}/").status_code == 404
    assert client.post(link, follow=True).request["PATH_INFO"] == f"/tables/{scene.id}/"

    fresh = api("player1", f"POST tables/{scene.id}/hosting/invitation/").json()["invitation"]
    assert api("player3", "POST private-tables/join/", {"invitation": link}).status_code == 404
    assert api("player3", "POST private-tables/join/", {"invitation": fresh}).json()["private"]
    scene.sit("player2")


def test_a_removed_player_finishes_the_round_and_cannot_come_back(api):
    scene = Private()
    at = f"tables/{scene.id}"
    scene.act("deal")
    assert api("player1", f"POST {at}/hosting/remove/", {"player": "player3"}).status_code == 400
    guests = api("player1", f"POST {at}/hosting/remove/", {"player": "PLAYER2"}).json()["guests"]
    assert guests == [{"name": "player2", "seated": True, "removed": True, "barred": False}]
    assert api("player2", f"GET {at}/").json()["you"]["cards"]
    assert code_of(api("player2", f"POST {at}/sit-out/", {"out": False})) == (403, "barred")

    net = {seat["name"]: seat["result"]["net"] for seat in scene.finish()["seats"]}
    assert (list(scene.stacks()), wallet("player2")) == (["player1"], FUNDS + net["player2"])
    assert code_of(api("player2", f"GET {at}/")) == (403, "barred")
    again = {"invitation": scene.code}
    assert code_of(api("player2", "POST private-tables/join/", again)) == (403, "barred")
    assert api("player2", f"GET rounds/{scene.round['id']}/proof/").status_code == 200

    api("dealer", f"POST {at}/bars/", {"player": "player2", "reason": "Abuse"})
    api("player1", f"POST {at}/hosting/remove/", {"player": "player2", "removed": False})
    assert "The house has barred" in api("player2", f"GET {at}/").json()["error"]["message"]


def test_staff_bar_a_player_from_a_public_table(api, signed_in):
    scene = Scene(players=["player1", "player2"])
    at = f"tables/{scene.id}"
    scene.act("deal")
    page = signed_in("dealer").get(f"/admin/{at}/bars/")
    page = pages.agree(pages.send(page, "bar", player="player2", reason="Abuse"))
    assert (list(scene.stacks()), wallet("player2")) == (["player1"], FUNDS)
    for route in ("sit", "wait", "chat"):
        refused = api("player2", f"POST {at}/{route}/", BODIES[route], key="k")
        assert code_of(refused) == (403, "barred")
    assert api("player2", f"GET {at}/").status_code == 200
    pages.send(page, "lift", player="player2", reason="Apologised")
    scene.sit("player2")
    logged = LogLine.objects.filter(after__player="player2").order_by("pk")
    assert [line.action for line in logged] == ["bar_player", "lift_bar"]


@pytest.mark.parametrize(("first", "second"), list(permutations(policy.games(), 2))[::3])
def test_another_game_gets_a_new_deck_and_the_notice_before_it_is_dealt(clock, first, second):
    scene = Private(game=first, pace="auto")
    waiting = scene.view()["next_deck"]
    seats.set_cut(scene.id, user("player2"), waiting["number"], "known to the house")
    clock.pass_(5)  # The deal is a second away.
    private.change(user("player1"), scene.id, {"game": second})

    seats.set_sitting_out(scene.id, user("player2"), False)  # Its bets may have no limit.
    view = scene.view("player2")
    assert view["next_deck"]["number"] == waiting["number"] + 1
    assert view["you"]["cut"] is None
    assert f"Game: {view['title']} (was {policy.games()[first].title})" in view["terms_notice"]
    assert Round.objects.values_list("game", "status").get() == (first, "unplayed")
    clock.pass_(14)
    assert scene.round is None
    clock.pass_(1)
    ended = Round.objects.get(pk=scene.finish()["id"])
    assert (ended.game, scene.view()["terms_notice"]) == (second, "")
    check_proof(history.proof_for(ended, user("player2").pk))


def test_a_deal_that_is_due_is_played_out_as_the_game_that_it_was_sealed_for(clock):
    scene = Private(pace="auto")
    clock.jump(6)
    private.change(user("player1"), scene.id, {"game": "baseball"})
    assert (scene.round["status"], scene.finish()["game"]) == ("live", "as-nas")
    assert "Game: Baseball" in scene.view()["terms_notice"]
    clock.pass_(15)
    assert scene.finish()["game"] == "baseball"
    for ended in Round.objects.all():
        check_proof(history.proof_for(ended, user("player1").pk))
        assert history.load_record(ended)["game"] == ended.game
        found = listings.select("entries", Period(), {"game": ended.game})
        assert set(found.values_list("transfer__round_id", flat=True)) == {ended.pk, None}


def test_a_table_of_several_games_and_no_dealer_is_in_the_pack_and_the_reports(
    clock,
    signed_in,
    export,  # noqa: F811
):
    scene = Private(name="=Hideaway", pace="auto")
    for game in policy.games():
        private.change(user("player1"), scene.id, {"game": game})
        seats.set_sitting_out(scene.id, user("player2"), False)
        clock.pass_(15)
        assert scene.finish()["game"] == game
    private.set_removed(user("player1"), scene.id, "player2", True)
    private.close(user("player1"), scene.id)
    clock.jump(1)
    verify(export())
    auditor = signed_in("auditor")
    for page in ("reports", "rounds", "tables", "log"):
        assert "=Hideaway" in auditor.get(f"/admin/{page}/").text


def test_another_game_keeps_the_stakes_and_the_buy_ins_follow(signed_in):
    scene = Private([], game="holdem", terms={"small_blind": 5, "big_blind": 10})
    form = signed_in("player1").get(f"/tables/{scene.id}/host/?game=omaha").context["rules"]
    assert (form.small_blind, form.big_blind) == (5, 10)
    seen = []
    for game in ("omaha", "as-nas", "baseball", "holdem"):
        view = private.change(user("player1"), scene.id, {"game": game}).public
        seen.append((view["limits"], *view["buy_in"].values()))
    assert seen == [
        ("Blinds $0.05 and $0.10, pot-limit", 400, 1000),
        ("Ante $0.05, bets $0.10 to $0.20", 500, 2000),
        ("5 cards. Ante $0.05, bets $0.10 to $0.20", 500, 2000),
        ("Blinds $0.05 and $0.10, no-limit", 400, 1000),
    ]


def test_another_game_keeps_a_structure_and_buy_ins_that_were_chosen():
    scene = Private([], game="holdem", terms={"structure": "fixed-limit"})
    setup.change_table(user("dealer"), scene.id, {"min_buy_in": 700, "max_buy_in": 900})
    view = private.change(user("player1"), scene.id, {"game": "omaha"}).public
    assert (view["terms"]["structure"], *view["buy_in"].values()) == ("fixed-limit", 700, 900)
    view = private.change(user("player1"), scene.id, {"game": "baseball", "terms": {"ante": 80}})
    assert view.public["buy_in"]["min"] == 5000  # 700 would not be dealt in.


def test_another_game_at_the_same_stakes_needs_no_agreement():
    scene = Private(game="omaha")
    private.change(user("player1"), scene.id, {"game": "holdem"})
    assert scene.view("player2")["you"]["sitting_out"] is None


@pytest.mark.parametrize("change", [{"terms": {"ante": 200}}, {"game": "holdem"}])
def test_a_guest_is_dealt_in_at_higher_stakes_only_once_they_agree(clock, change):
    scene = Private(pace="auto")
    clock.pass_(6)
    private.change(user("player1"), scene.id, change)
    first = scene.finish()["id"]
    clock.pass_(60)
    assert scene.round["id"] == first
    assert scene.view("player2")["you"]["sitting_out"]["code"] == "stakes"
    seats.set_sitting_out(scene.id, user("player2"), False)
    clock.pass_(6)
    assert scene.round["status"] == "live"


def test_a_game_with_too_few_seats_is_refused_and_changes_nothing():
    scene = Private(players=["player1"])
    seats.leave(scene.id, user("player1"))
    scene.sit("player1", seat=8)
    before = scene.view()
    with pytest.raises(Refusal, match="beyond seat 4"):
        private.change(user("player1"), scene.id, {"game": "baseball", "capacity": 4})
    assert scene.view() | {"now": 0} == before | {"now": 0}
    assert not Round.objects.exists()


def test_practice_players_come_only_if_asked_and_keep_no_table_open(api, clock):
    House.objects.update(is_demo=True)
    scene = Private(players=["player1"])
    practice.attend(scene.id)
    assert list(scene.stacks()) == ["player1"]
    api("player1", f"PATCH tables/{scene.id}/hosting/", {"practice": True})
    practice.attend(scene.id)
    assert len(scene.stacks()) == 4

    def status_after(minutes):
        clock.jump(60 * minutes)
        tasks.run_checks()
        return Table.objects.get().status

    assert status_after(60) == "open"
    scene.leave("player1")
    assert [status_after(14), status_after(1)] == ["open", "closed"]
    assert not Seat.objects.filter(left_at=None).exists()
    assert not Alert.objects.exists(), "it needs no dealer"
    assert User.objects.filter(is_practice=True).count() == 3
    late = api("player2", "POST private-tables/join/", {"invitation": scene.code})
    assert late.status_code == 404
