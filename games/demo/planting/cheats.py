"""Ways to cheat. Each gives a move, or None to play honestly. The first of a team is the dumper."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...integrity.analysis.signs import CARD_SHARING, DUMPING, SOFT_PLAY, SQUEEZING
from .scene import Move, Scene

# A trick takes the scene, the team, and the move that an honest player would make.
Trick = Callable[[Scene, Sequence[int], Move], Move | None]


def _partners(scene: Scene, team: Sequence[int]) -> list[int]:
    return [seat for seat in scene.opponents if seat in team]


def _have_the_lead(scene: Scene, team: Sequence[int]) -> bool:
    """Return whether a partner is in the pot, with no outsider's bet to answer."""
    return bool(_partners(scene, team)) and (scene.bettor is None or scene.bettor in team)


def _bet_and_fold(scene: Scene, team: Sequence[int], honest: Move) -> Move | None:
    if not _have_the_lead(scene, team):
        return None
    if scene.seat != team[0]:
        return scene.push(0) if scene.bettor == team[0] else scene.stay()
    return scene.give_up() if scene.bettor and scene.raises[scene.seat] else scene.push(3)


def _fold_the_best(scene: Scene, team: Sequence[int], honest: Move) -> Move | None:
    if not _have_the_lead(scene, team):
        return None
    if scene.seat != team[0]:
        return scene.push(0.8)
    return scene.give_up() if scene.bettor and not scene.is_behind(scene.bettor) else scene.stay()


def _pay_off(scene: Scene, team: Sequence[int], honest: Move) -> Move | None:
    dumper, winner = team[:2]
    if not (_have_the_lead(scene, team) and {dumper, winner} <= {scene.seat, *scene.opponents}):
        return None
    if scene.hands.values[winner] <= scene.hands.values[dumper]:
        return None
    return scene.push(1) if scene.hands.rank(winner) > 0.5 else scene.stay()


def _check_it_down(scene: Scene, team: Sequence[int], honest: Move) -> Move | None:
    return scene.stay() if "amount" in honest and set(scene.opponents) <= set(team) else None


def _never_bet(scene: Scene, team: Sequence[int], honest: Move) -> Move | None:
    return scene.stay() if "amount" in honest and _partners(scene, team) else None


def _reraise(scene: Scene, team: Sequence[int], honest: Move) -> Move | None:
    if scene.bettor not in team or set(scene.opponents) <= set(team):
        return None
    return scene.push(0.7) if len(scene.bettors) < 4 else scene.stay()


def _whipsaw(scene: Scene, team: Sequence[int], honest: Move) -> Move | None:
    """Start the raising too, and check it down once the others are out."""
    if set(scene.opponents) <= set(team):
        return scene.stay()
    if not _have_the_lead(scene, team):
        return None
    return scene.push(0.5) if len(scene.bettors) < 4 else scene.stay()


def _whipsaw_and_yield(scene: Scene, team: Sequence[int], honest: Move) -> Move | None:
    """Whipsaw when the team has a fair hand. Once the others are out, one bets and one folds."""
    if set(scene.opponents) <= set(team):
        return scene.give_up() if scene.bettor else scene.push(0)
    ours = (scene.seat, *_partners(scene, team))
    return _whipsaw(scene, team, honest) if max(map(scene.hands.rank, ours)) > 0.6 else None


def _best_hand_plays(scene: Scene, team: Sequence[int], honest: Move) -> Move | None:
    return scene.give_up() if any(map(scene.is_behind, _partners(scene, team))) else None


def _best_hand_bets(scene: Scene, team: Sequence[int], honest: Move) -> Move | None:
    """The partner with the better hand also bets more, knowing that one rival is harmless."""
    if not (partners := _partners(scene, team)):
        return None
    if any(map(scene.is_behind, partners)):
        return scene.give_up()
    return scene.push(0.7) if scene.bettor is None and scene.hands.rank(scene.seat) > 0.4 else None


def _sees_all(scene: Scene, team: Sequence[int], honest: Move) -> Move | None:
    return scene.give_up() if any(map(scene.is_behind, scene.opponents)) else scene.push(0.7)


class Cheat(NamedTuple):
    kind: str
    tricks: tuple[Trick, ...]
    # The share of rounds in which a subtle cheat cheats. A blatant one always does.
    subtle: float
    players: int = 2


CHEATS = {
    DUMPING: Cheat(DUMPING, (_bet_and_fold, _fold_the_best, _pay_off), 0.3),
    SOFT_PLAY: Cheat(SOFT_PLAY, (_check_it_down, _never_bet), 0.7),
    SQUEEZING: Cheat(SQUEEZING, (_reraise, _whipsaw, _whipsaw_and_yield), 0.4),
    CARD_SHARING: Cheat(CARD_SHARING, (_best_hand_plays, _best_hand_bets), 0.6),
    "sees_all": Cheat(CARD_SHARING, (_sees_all,), 0.4, players=1),
}
