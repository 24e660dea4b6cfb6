import json
from datetime import UTC, datetime

import pytest

from games.models import Round, Step, Table, VoidRequest, Wager
from games.tables.engine import memory
from games.tables.staff import setup, voids
from ledger.controls import approvals
from ledger.core.refusals import Refusal
from ledger.models import Account, Alert, LogLine
from tests.support.cast import FUNDS, Scene, user, wallet
from tests.support.tampering import run_sql

pytestmark = pytest.mark.usefixtures("either_database")
LEVEL = {"player1": 10_000, "player2": 10_000}


def mid_round():
    scene = Scene("as-nas", LEVEL)
    scene.act("deal")
    scene.move(scene.on_turn()[0], "bet", amount=200)
    return scene


def test_no_more_bets_closes_only_the_ante_window_and_counts_against_nobody():
    scene = Scene(players=LEVEL)
    for _ in range(2):
        scene.act("deal")
        scene.move("player1", "ante", amount=500)
        scene.act("no-more-bets")
        with pytest.raises(Refusal, match="No ante window"):
            scene.act("no-more-bets")
        assert scene.on_turn() == ["player1"]
        scene.finish()
    assert scene.view("player2")["you"]["sitting_out"] is None


def test_nothing_that_a_dealer_does_forces_a_fold():
    scene = mid_round()
    asked = scene.on_turn()
    for seat in (1, 2):
        scene.act("sit-out", seat=seat)
    for action in ("pause", "resume", "close"):
        scene.act(action)
    setup.change_table(user("dealer"), scene.id, {"decide_seconds": 3})
    with pytest.raises(Refusal):
        scene.act("no-more-bets")
    assert (scene.on_turn(), scene.round["seconds"]) == (asked, 25)
    scene.finish()
    assert scene.view()["status"] == "closed"


def test_every_action_is_logged_with_who_why_before_and_after():
    Scene().act("pause", by="supervisor", reason="Spilt tea")
    line = LogLine.objects.latest("pk")
    assert (line.actor.username, line.action, line.reason) == ("supervisor", "pause", "Spilt tea")
    assert (line.before, line.after) == ({"status": "open"}, {"status": "paused"})


def test_each_round_keeps_the_dealer_that_it_started_with():
    scene = mid_round()
    with pytest.raises(Refusal, match="Name a dealer"):
        scene.act("hand-over", dealer="cashier")
    scene.act("hand-over", dealer="dealer2")
    scene.finish()
    scene.act("deal", by="dealer2")
    dealers = Round.objects.order_by("pk").values_list("dealer__username", flat=True)
    assert list(dealers) == ["dealer", "dealer2"]


def test_a_closed_table_opens_again_with_a_deck_that_nobody_has_seen():
    scene = Scene(players=LEVEL)
    retired = scene.view()["next_deck"]
    scene.act("close")
    assert (wallet("player1"), Round.objects.get().status) == (FUNDS, "unplayed")
    assert scene.act("open")["next_deck"]["number"] == retired["number"] + 1


def test_a_void_needs_a_reason_and_another_supervisor_and_refunds_each_stake_once():
    scene = mid_round()
    round_id = scene.round["id"]
    with pytest.raises(Refusal, match="reason"):
        voids.ask(user("supervisor"), round_id, "")
    request = voids.ask(user("supervisor"), round_id, "Exposed card")
    with pytest.raises(Refusal, match="A second person"):
        approvals.decide(VoidRequest, user("supervisor"), request.pk, approve=True)
    for _ in range(2):
        approvals.decide(VoidRequest, user("supervisor2"), request.pk, approve=True)
    assert (scene.stacks(), Account.objects.get(kind="wagers").balance) == (LEVEL, 0)
    assert set(Wager.objects.values_list("outcome", "net")) == {("void", 0)}
    assert (scene.on_turn(), scene.view("player1")["you"]["prompt"]) == ([], None)
    assert scene.play()["status"] == "finished"


def test_a_void_cannot_reach_a_round_that_has_finished():
    scene = mid_round()
    request = voids.ask(user("dealer"), scene.round["id"], "Unsure")
    scene.finish()
    scene.act("deal")
    with pytest.raises(Refusal, match="The round ended first"):
        approvals.decide(VoidRequest, user("supervisor"), request.pk, approve=True)
    with pytest.raises(Refusal, match="has ended"):
        voids.ask(user("dealer"), request.round_id, "Unsure")


def test_a_round_that_no_longer_replays_pauses_its_table_and_one_dealer_may_void_it():
    scene = mid_round()
    move = json.dumps(Step.objects.get(number=1).move | {"amount": 100})
    run_sql(f"UPDATE games_step SET move = '{move}' WHERE number = 1")
    memory._states.clear()  # As in a process that did not take the last move.
    with pytest.raises(Refusal, match="A fault has paused"):
        scene.move(scene.on_turn()[0], "call")
    with pytest.raises(Refusal, match="Void it"):
        scene.act("resume")
    assert (
        voids.ask(user("dealer"), scene.round["id"], "Fault").status == VoidRequest.Status.APPROVED
    )
    assert scene.stacks() == LEVEL
    scene.act("resume")
    assert scene.play()["status"] == "finished"


@pytest.mark.parametrize(
    ("game", "given", "cause"),
    [
        ("asian-stud", {"terms": {"min_ante": 0}}, "min_ante must be from 1"),
        ("asian-stud", {"terms": {"max_ante": 10**12, "raise_odds": [10**6] * 9}}, "too large"),
        ("asian-stud", {"min_buy_in": 999}, r"must be \$10.00 or more"),
        ("asian-stud", {"bet_seconds": 0}, "bet_seconds"),
        ("asian-stud", {"name": ""}, "name"),
        ("asian-stud", {"closes_at": datetime(9999, 12, 31, tzinfo=UTC)}, "after the year"),
        ("baseball", {"terms": {"cards": 7}, "capacity": 7}, "2 to 6 seats"),
        ("as-nas", {"min_buy_in": 9000, "max_buy_in": 8000}, "above the maximum"),
    ],
)
def test_a_table_is_made_only_from_settings_that_fit(game, given, cause):
    with pytest.raises(Refusal, match=cause):
        setup.create_table(user("dealer"), game, {"name": "T"} | given)
    assert not Table.objects.exists()


def test_terms_that_favour_the_player_need_a_supervisors_explicit_and_logged_consent():
    scene, generous = Scene(), {"name": "T", "terms": {"commission_bps": 0}}
    for name, consent in (("dealer", True), ("supervisor", False)):
        with pytest.raises(Refusal, match=r"best play wins 1\.2245%"):
            setup.create_table(
                user(name), "asian-stud", generous | {"consent": consent}, "Promotion"
            )
        with pytest.raises(Refusal, match="advantage"):
            setup.change_table(user(name), scene.id, generous | {"consent": consent}, "Promotion")
    assert Table.objects.get().terms["commission_bps"] == 500
    setup.change_table(user("supervisor"), scene.id, generous | {"consent": True}, "Promotion")
    assert LogLine.objects.get(action="consent_to_terms").reason == "Promotion"


def test_nothing_that_staff_say_is_lost():
    scene = mid_round()
    for words in ("A spill.", "A quarrel.", "A quarrel."):
        scene.act("call-supervisor", text=words)
    assert [Alert.objects.get().message.count(word) for word in ("spill", "quarrel")] == [1, 1]
    request = voids.ask(user("dealer"), scene.round["id"], "Misdeal")
    approvals.decide(VoidRequest, user("supervisor"), request.pk, approve=True, reason="Saw it")
    reasons = LogLine.objects.order_by("pk").values_list("reason", flat=True)
    assert list(reasons)[-5:] == ["A spill.", "A quarrel.", "A quarrel.", "Misdeal", "Saw it"]
