"""A table whose game or terms no longer load harms no other, and keeps nobody's chips."""

from unittest import mock

import pytest
from django.utils import timezone

from games.audit import seals
from games.models import Table
from games.rules.fairness.proof import check_proof
from games.rules.registry import GAMES
from games.tables.staff import dealer_actions, setup, voids
from games.tasks import run_checks
from ledger.core.refusals import Refusal
from ledger.models import Alert
from tests.casino.test_routes import address, routes
from tests.conftest import slow_on_postgres
from tests.support.cast import FUNDS, PLAYERS, Scene, user, wallet
from tests.support.tampering import rehash_rounds, run_sql

pytestmark = pytest.mark.usefixtures("either_database")
BREAKAGES = [
    "game = 'gone'",
    """terms = '{"gone": 1}'""",
    """terms = '{"commission_bps": "x"}'""",
    "terms = '[]'",
]


def break_(scene, how):
    run_sql(
        f"UPDATE games_table SET {how} WHERE id = {scene.id}",
        f"UPDATE games_round SET {how} WHERE table_id = {scene.id}",
    )
    rehash_rounds()


@pytest.mark.parametrize(
    ("how", "game"),
    [
        pytest.param(*case, marks=[pytest.mark.slow] * (number > 1))
        for number, case in enumerate(zip(BREAKAGES, ["as-nas", "asian-stud"] * 2, strict=True))
    ],
)
@slow_on_postgres
def test_every_page_opens_and_the_chips_go_home(signed_in, api, game, how):
    scene = Scene(game, PLAYERS)
    scene.play()
    stacks, live = scene.stacks(), scene.act("deal")["round"]["id"]
    before = api("player1", "GET rounds/1/proof/").json()
    break_(scene, how)
    for name in ("player1", "manager"):
        client = signed_in(name)
        for method, route, _ in routes():
            if method == "get" and "schema" not in route:
                assert client.get(address(route, scene.id)).status_code < 500, route
    assert api("player1", "GET rounds/1/").json()["frames"][-1]["round"]["status"] == "finished"
    assert check_proof(api("player1", "GET rounds/1/proof/").json() | {"game": game}) == len(
        before["cards"]
    )

    scene.leave("player1")
    assert (scene.view()["status"], scene.view()["fault"]) == ("paused", True)
    with pytest.raises(Refusal, match="Void it"):
        scene.act("resume")
    voids.ask(user("dealer"), live, "Its rules are gone")
    assert wallet("player1") == FUNDS - 10_000 + stacks["player1"]
    with pytest.raises(Refusal, match="out of play"):
        scene.sit("player1")
    scene.leave("player2")
    scene.act("close")
    assert {name: wallet(name) - FUNDS + 10_000 for name in PLAYERS} == stacks
    seals.seal_until(timezone.now())


def test_gaming_starts_again_at_the_others_and_the_broken_table_is_flagged(monkeypatch):
    broken, sound = Scene("as-nas", PLAYERS), Scene(players=["player1"])
    dealer_actions.set_gaming_stopped(user("supervisor"), True, "Upgrade")
    with mock.patch.dict(GAMES):
        del GAMES["as-nas"]
        dealer_actions.set_gaming_stopped(user("supervisor"), False, "Done")
        assert sound.play()["status"] == "finished"
        assert "game must be one of" in Alert.objects.get(kind="fault").message
    broken.act("resume")
    assert broken.play()["status"] == "finished"


def test_a_round_whose_own_terms_load_is_played_out_and_the_terms_can_be_mended(signed_in):
    scene = Scene("baseball", PLAYERS, terms={"cards": 7})
    scene.act("deal")
    Table.objects.update(terms={"cards": 7, "ante": "lots", "gone": 1})
    run_checks()
    assert scene.finish()["status"] == "finished"
    with pytest.raises(Refusal, match="out of play"):
        scene.act("resume")
    assert signed_in("dealer").get(f"/admin/tables/{scene.id}/settings/").status_code == 200
    setup.change_table(user("dealer"), scene.id, {"terms": {"ante": 50}})
    terms = scene.act("resume")["terms"]
    assert (terms["cards"], terms["ante"]) == (7, 50)


def test_the_periodic_check_pauses_an_idle_table_that_no_longer_loads():
    scene = Scene()
    Table.objects.update(game="gone")
    run_checks()
    assert (scene.view()["status"], Alert.objects.get().kind) == ("paused", "fault")
