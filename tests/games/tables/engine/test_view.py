"""A table's view is decided by its version."""

from games.models import Round
from games.tables import history
from ledger.controls import holds
from tests.support.cast import PLAYERS, Scene, new_player, user


def test_a_restriction_on_a_leaving_player_reaches_moves_and_reads_alike(sqlite):
    scene = Scene("holdem", PLAYERS)
    scene.act("deal")
    leaver, supervisor = user(PLAYERS[0]), user("supervisor")
    scene.leave(leaver.username)
    for change, told in ((holds.suspend, "This account is suspended."), (holds.reinstate, None)):
        [name] = scene.on_turn()
        offers = [offer["action"] for offer in scene.view(name)["you"]["prompt"]["offers"]]
        scene.move(name, "check" if "check" in offers else "call")
        before = scene.view()["version"]
        change(supervisor, leaver, "An enquiry")
        read = scene.view(leaver.username)
        assert (read["version"] > before, read["you"]["barred"]) == (True, told)


def test_the_view_has_every_line_of_a_nine_way_showdown(sqlite):
    names = [new_player(f"guest{number}") for number in range(9)]
    scene = Scene("holdem", capacity=9)
    for number, name in enumerate(names):
        scene.sit(name, 5_000 + 500 * number)
    scene.act("deal")
    heard = {}
    while waiting := scene.on_turn():
        heard |= {line["event"]: line for line in scene.round["commentary"]}
        offer = scene.view(waiting[0])["you"]["prompt"]["offers"][-1]
        most = {"amount": offer["amount"]["max"]} if "amount" in offer else {}
        scene.move(waiting[0], offer["action"], **most)
    heard |= {line["event"]: line for line in scene.round["commentary"]}
    whole = history.frames(Round.objects.get(), 0)[-1]["round"]["commentary"]
    assert list(heard.values()) == whole
