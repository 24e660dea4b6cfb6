from itertools import count

import pytest

from games.audit.pack.writer import write_pack
from games.models import VoidRequest
from games.tables.staff import voids
from ledger.cage.corrections import adjustments
from ledger.controls import approvals
from ledger.core.days import Period
from tests.support.cast import PLAYERS, Scene, key, user

AWKWARD = '=1+1, "é" 漢字\n\'x'


@pytest.fixture
def export(tmp_path):
    numbers = count()

    def write(*days):
        (folder := tmp_path / f"pack{next(numbers)}").mkdir()
        write_pack(folder, Period(*days), lambda share: None)
        return folder

    return write


def a_days_work():
    """A round of each game, a void, an adjustment, a closed table, and a round still in play."""
    for game in ("asian-stud", "baseball"):
        scene = Scene(game, PLAYERS, name="=Jade")
        scene.play()
    scene.act("close", reason=AWKWARD)
    adjustments.ask(user("cashier"), user("player1"), -250, AWKWARD, key(), scene.round["id"])
    scene = Scene("as-nas", PLAYERS)
    scene.play()
    request = voids.ask(user("dealer"), scene.act("deal")["round"]["id"], "Misdeal")
    approvals.decide(VoidRequest, user("supervisor"), request.pk, approve=True)
    scene.act("deal")
    return scene
