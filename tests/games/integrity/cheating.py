"""The plainest dumping, at a real table."""

from games.integrity import watch
from games.models import Case
from tests.support import cast

STACK = 700_000


def table_for(*names, **settings):
    for name in names:
        cast.deposit(name, STACK)
    terms = {"max_bet": 45_000}
    return cast.Scene("as-nas", names, STACK, terms=terms, max_buy_in=STACK, **settings)


def dump(scene, rounds, loser="player1", winner="player2"):
    """One bets $450, and folds to a raise of $1. Anybody else checks or folds."""
    for _ in range(rounds):
        scene.act("deal")
        has_bet = False
        while waiting := scene.on_turn():
            if waiting == [loser] and not has_bet:
                has_bet = scene.move(loser, "bet", amount=45_000)
            elif waiting == [winner] and has_bet:
                scene.move(winner, "raise", amount=100)
            else:
                scene.move(waiting[0], "fold" if has_bet else "check")


def a_case(*others):
    """Gives the table, at which they still sit, and the case."""
    scene = table_for("player1", "player2", *others)
    dump(scene, 6)
    watch.read_new_rounds()
    return scene, Case.objects.get(kind="collusion")
