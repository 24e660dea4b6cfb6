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
    # Whether a player's own record may only excuse: how often the chance of this move arises
    # depends on the opponent's style.
    only_excuses: bool = False


SIGNS = {
    "gift": Sign(
        DUMPING,
        "put in a large stake, then folded to {other} for next to nothing",
        prior=(200, 14),
        only_excuses=True,
    ),
    "surrender": Sign(
        DUMPING, "built a pot, then folded it to {other}", prior=(200, 70), only_excuses=True
    ),
    "cheap_fold": Sign(DUMPING, "folded to {other} when a call cost little", prior=(16, 5)),
    "strong_fold": Sign(DUMPING, "folded a strong hand that beat {other}'s", prior=(12, 4)),
    "best_fold": Sign(DUMPING, "folded to {other} with the better hand, or at a good price"),
    "pay_off": Sign(DUMPING, "paid {other} with a weak hand"),
    "feed": Sign(DUMPING, "bet or raised a weak hand into {other}"),
    "knowing_fold": Sign(DUMPING, "folded when ahead of {other}", "when behind"),
    "knowing_feed": Sign(DUMPING, "bet or raised when behind {other}", "when ahead"),
    "soft_alone": Sign(SOFT_PLAY, "did not bet a strong hand when alone with {other}"),
    "soft_among": Sign(SOFT_PLAY, "did not bet a strong hand with {other} among those in the pot"),
    "reraise": Sign(SQUEEZING, "raised {other}'s bet with a third player in the pot"),
    "raise_beside": Sign(SQUEEZING, "bet or raised with {other} and a third player in the pot"),
    "yields": Sign(CARD_SHARING, "folded when {other}'s hidden hand was better", "when it was not"),
    "holds_back": Sign(
        CARD_SHARING, "did not bet when {other}'s hidden hand was better", "when it was not"
    ),
    "builds": Sign(
        CARD_SHARING, "bet a poor hand when {other}'s hidden hand was strong", "when it was not"
    ),
    # These two are of one player against the whole table.
    "dodges": Sign(CARD_SHARING, "folded when a hidden hand was better", "when none was"),
    "pounces": Sign(CARD_SHARING, "bet or raised when no hidden hand was better", "when one was"),
}
