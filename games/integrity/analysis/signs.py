"""The signs of cheating. Each is a move, counted in the spots where it could have been made.

A sign compares two sets of spots that an honest player, whatever their style, plays alike.
"""

from typing import NamedTuple

DUMPING, SOFT_PLAY, SQUEEZING, CARD_SHARING = "dumping", "soft_play", "squeezing", "card_sharing"
KINDS = (DUMPING, SOFT_PLAY, SQUEEZING, CARD_SHARING)


class Sign(NamedTuple):
    kind: str
    # The move, as the rest of a sentence that starts with its player.
    words: str
    # The spots that it is compared with. Unless they are named, they are the player's spots
    # against other opponents.
    compared: str = ""
    # Spots and hits that stand for what is known of honest players, where the move is so bad
    # that it counts against a player who has met nobody else.
    prior: tuple[int, int] = (0, 0)
    # For a sign counted once a round: the share of rounds in which a very bad player shows it,
    # at a table of two, of three and of more. The player's own record can only raise that,
    # since how often the chance comes depends on the opponent's style.
    allowed: tuple[float, ...] = ()


_WHEN_NOT = "when it was not"
SIGNS = {
    "gift": Sign(
        DUMPING,
        "put in a large stake, then folded to {other} for next to nothing",
        allowed=(0.08, 0.06, 0.04),
    ),
    "surrender": Sign(
        DUMPING, "built a pot, then folded it to {other}", allowed=(0.28, 0.16, 0.07)
    ),
    "strong_fold": Sign(DUMPING, "folded a strong hand that beat {other}'s", prior=(14, 4)),
    "backs_down": Sign(DUMPING, "bet or raised, then folded to {other}", prior=(12, 6)),
    "knowing_fold": Sign(DUMPING, "folded to {other} with the better hand", "with the worse"),
    "steps_aside": Sign(DUMPING, "folded when ahead of {other}", "when behind"),
    "raises_into": Sign(DUMPING, "raised {other} with the worse hand", "with the better"),
    "pay_off": Sign(DUMPING, "paid {other} with the worse hand"),
    "feed": Sign(DUMPING, "bet or raised a weak hand into {other}"),
    "builds": Sign(DUMPING, "bet or raised when {other}'s hidden hand was strong", _WHEN_NOT),
    "soft_alone": Sign(SOFT_PLAY, "did not bet when alone with {other}"),
    "soft_among": Sign(SOFT_PLAY, "did not bet with {other} in the pot"),
    "soft_call": Sign(SOFT_PLAY, "did not raise {other} with the best hand"),
    "reraise": Sign(SQUEEZING, "raised {other} with a third player in the pot"),
    "raise_beside": Sign(SQUEEZING, "bet or raised with {other} and a third player in the pot"),
    "whipsaw": Sign(
        SQUEEZING,
        "bet or raised a weak hand with {other} and a third player in the pot",
        "when the two were alone",
    ),
    "yields": Sign(CARD_SHARING, "folded when {other}'s hidden hand was better", _WHEN_NOT),
    "holds_back": Sign(
        CARD_SHARING, "did not bet when {other}'s hidden hand was better", _WHEN_NOT
    ),
    # These are of one player against the whole table.
    "dodges": Sign(CARD_SHARING, "folded when a hidden hand was better", "when none was"),
    "pounces": Sign(CARD_SHARING, "bet or raised when no hidden hand was better", "when one was"),
    "foresees": Sign(CARD_SHARING, "folded a hand that was going to lose", "when it would win"),
}
# Raises made before several opponents, which may have been meant for any of them.
UNAIMED = frozenset({"raise_beside", "whipsaw"})
# Moves that are fairly made less against a maniac's bet, so those are compared among themselves.
WARY = frozenset({"soft_call", "soft_among"})
# Fair answers to a maniac, and what a maniac's raises force from anybody.
PROVOKED = UNAIMED | {"reraise", "soft_alone", "soft_among", "soft_call"}
