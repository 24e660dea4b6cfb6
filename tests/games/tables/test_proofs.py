import json
from copy import deepcopy

import pytest

from games.models import Round
from games.rules.engine.errors import RuleError
from games.rules.fairness.proof import check_proof
from games.rules.fairness.sealing import commitment
from games.rules.registry import GAMES
from games.tables import history
from games.tables.players import seats
from ledger.core.refusals import Refusal
from tests.support.cast import PLAYERS, Scene, user
from tests.support.rounds import committed_cards

pytestmark = pytest.mark.usefixtures("either_database")


def proof_of(round_id, name="player1"):
    return json.loads(json.dumps(history.proof_for(Round.objects.get(pk=round_id), user(name).pk)))


def cut_and_play(game):
    scene = Scene(game, PLAYERS)
    for name in PLAYERS:
        seats.set_cut(scene.id, user(name), 1, f"{name} ♠")
    return proof_of(scene.play()["id"])


def forgeries(proof):
    """The proof with one thing changed, for every card, salt, cut and position in it."""
    changes = [(("cuts", seat), cut + "x") for seat, cut in proof["cuts"].items()]
    changes += [((name,), proof[name] + 1) for name in ("table", "round")]
    changes += [(("hashes", 0), "0" * 64), (("commitment",), "0" * 64), (("cuts",), {})]
    changes += [(("dealing", 1, "seat"), proof["dealing"][1]["seat"] % len(PLAYERS) + 1)]
    for part in ("cards", "set_aside"):
        for place, card in enumerate(proof[part]):
            other = {"card": "Kd" if card["card"] == "Ac" else "Ac", "salt": "0" * 32}
            other |= {name: card[name] + 1 for name in ("position", "set", "dealt") if name in card}
            changes += [((part, place, name), value) for name, value in other.items()]
    for (*path, last), value in changes:
        forged = spot = deepcopy(proof)
        for step in path:
            spot = spot[step]
        spot[last] = value
        yield forged


@pytest.mark.parametrize("game", GAMES)
def test_a_real_proof_passes_and_changing_any_one_thing_in_it_fails(game):
    proof = cut_and_play(game)
    assert check_proof(proof) >= (7 if game == "holdem" else 9 if game == "omaha" else 15)
    for forged in forgeries(proof):
        with pytest.raises(RuleError):
            check_proof(forged)


def test_the_commitment_is_published_first_and_a_cut_with_the_ante_decides_the_order(api):
    scene = Scene(players=["player1"])
    promised = scene.view()["next_deck"]["commitment"]
    published = api("player2", f"GET tables/{scene.id}/decks/1/").json()
    assert commitment(published["hashes"]) == promised
    scene.act("deal")
    scene.move("player1", "ante", amount=500, cut="mine")
    scene.move("player1", "raise", cut="too late")
    proof = proof_of(scene.round["id"])
    assert (proof["commitment"], proof["cuts"], check_proof(proof)) == (promised, {"1": "mine"}, 10)


def test_a_cut_is_for_one_deck_and_a_missing_one_delays_nothing():
    scene = Scene("as-nas", PLAYERS)
    seats.set_cut(scene.id, user("player2"), 1, "once")
    scene.act("deal")
    late = seats.set_cut(scene.id, user("player1"), 1, "late")
    assert late.seen_by(user("player1").pk)["you"]["cut"] is None
    rounds = scene.finish()["id"], scene.play()["id"]
    assert [proof_of(round_id)["cuts"] for round_id in rounds] == [{"2": "once"}, {}]


def test_as_nas_opens_the_sets_that_are_out_of_play_as_the_round_starts(api):
    scene = Scene("as-nas", PLAYERS)
    address = f"GET tables/{scene.id}/decks/1/"
    assert api("player1", address).json()["set_aside"] == []
    scene.act("deal")
    opened = api("player1", address).json()["set_aside"]
    assert sorted(card["set"] for card in opened) == sorted([5, 6, 7, 8] * 5)


def test_a_players_proof_opens_no_card_that_they_were_not_shown():
    scene = Scene("as-nas", PLAYERS)
    scene.act("deal")
    folder = scene.on_turn()[0]
    scene.move(folder, "fold")
    round_id, viewer = scene.finish()["id"], next(name for name in PLAYERS if name != folder)
    sealed = committed_cards(scene.id, 1)
    assert len({card.salt for card in sealed}) == 40
    assert all(len(card.salt) == 32 for card in sealed)
    folded = {card["card"] for card in scene.view(folder)["you"]["cards"]}
    for name, shown in ((viewer, 10), (folder, 15)):
        text = json.dumps(proof_of(round_id, name))
        opened = {card.card for card in sealed if card.set <= 4 and card.salt in text}
        assert (len(opened), bool(opened & folded)) == (shown, name == folder)


def test_a_live_round_has_no_proof_or_record_for_anyone():
    round_id = Scene("as-nas", PLAYERS).act("deal")["round"]["id"]
    for name in ("player1", "auditor", "manager"):
        with pytest.raises(Refusal, match="no such ended round"):
            history.ended_round(user(name), round_id)


@pytest.mark.parametrize("game", GAMES)
def test_the_proof_of_an_unplayed_deck_holds_and_opens_no_card(game):
    Scene(game).act("close")
    assert check_proof(proof_of(Round.objects.get().pk, "auditor")) == 0


def test_a_cut_that_was_taken_is_used_whatever_another_device_does():
    scene, player = Scene("as-nas", PLAYERS), user("player1")

    def cut(words, **more):
        return seats.set_cut(scene.id, player, 1, words, **more).seen_by(player.pk)["you"]["cut"]

    assert [cut("phone"), cut("desktop"), cut("desktop", replaces="guess")] == ["phone"] * 3
    assert cut("typed", replaces="phone") == "typed"
    scene.leave("player1")
    scene.sit("player1")
    assert cut("desktop") == "typed"
    assert proof_of(scene.play()["id"])["cuts"] == {"1": "typed"}

    house = Scene(players=["player1"])
    seats.set_cut(house.id, player, 1, "early")
    house.act("deal")
    anted = house.move("player1", "ante", amount=500, cut="late").seen_by(player.pk)
    assert anted["you"]["round_cut"] == "early"


def test_a_cut_in_the_name_of_an_empty_seat_is_a_fault():
    proof = cut_and_play("as-nas")
    with pytest.raises(RuleError, match="a cut is from nobody"):
        check_proof(proof | {"cuts": proof["cuts"] | {"9": "chosen by the house"}})
