from games.models import Round, Table
from games.tables.engine.locking import locked
from tests.support.cast import Scene


def test_an_edit_inside_a_json_value_is_saved_and_announced(either_database):
    scene = Scene(players=["player1"])
    version = scene.act("deal")["version"]
    with locked(scene.id) as state:
        state.round.seats[0]["name"] = "renamed"
        state.round.clocks["bet"] = 99
    stored = Round.objects.get()
    assert (stored.seats[0]["name"], stored.clocks["bet"]) == ("renamed", 99)
    assert scene.view()["version"] == version + 1


def test_an_edit_inside_a_json_value_is_saved_beside_a_change_of_clock(either_database):
    scene = Scene(players=["player1"])
    scene.act("deal")
    Table.objects.update(standings=[{"name": "player1", "net": 0}])
    with locked(scene.id) as state:
        state.table.standings[0]["net"] = 5
        state.table.deadline = None
    assert Table.objects.values_list("standings", "deadline").get() == (
        [{"name": "player1", "net": 5}],
        None,
    )


def test_a_table_that_was_only_looked_at_keeps_its_version(either_database):
    scene = Scene(players=["player1"])
    scene.play()
    version = scene.view()["version"]
    with locked(scene.id):
        pass
    assert scene.view()["version"] == version
