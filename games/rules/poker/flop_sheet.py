"""The rule sheet that games with blinds and a board share."""

from typing import TYPE_CHECKING

from ..engine.language import say, sentence
from ..engine.phrases import named
from ..engine.sheet import Example, Money, Section
from .structures import FIXED_LIMIT, big_bets_in_words, cap_in_words, reopening_in_words

if TYPE_CHECKING:
    from .flop import FlopGame


def limits(game: "FlopGame", money: Money) -> str:
    facts = {"small": money(game.small_blind), "big": money(game.big_blind)}
    facts |= {"structure": named("choice", game.structure), "ante": money(game.ante)}
    if game.ante:
        return say("Blinds {small} and {big}, ante {ante}, {structure}", **facts)
    return say("Blinds {small} and {big}, {structure}", **facts)


def sections(game: "FlopGame", money: Money) -> list[Section]:
    return [
        _blinds(game, money),
        game.betting_section(_sizes(game, money), reopening_in_words()),
        _showdown(),
        _hands(),
        game.pots_section(money, say("There is none without a flop.")),
    ]


def _blinds(game: "FlopGame", money: Money) -> Section:
    text = [
        sentence(limits(game, money)),
        say(
            "The two players on the button's left post the blinds. Before the flop the next"
            " player acts first, and the big blind may raise even if nobody else has. After it,"
            " the first player on the button's left does. With two players, the button posts the"
            " small blind, and acts first only before the flop."
        ),
        say(
            "The big blind moves on one player each round. If you are new, have changed seats or"
            " have missed a blind, you wait for it, or post it to be dealt in sooner."
        ),
    ]
    if game.ante and game.big_blind_ante:
        text.append(say("Only the big blind antes, and that goes into the main pot."))
    needed = money(game.least_stack)
    return Section(
        say("Blinds"),
        text,
        rulings=(say("You need {amount} in chips to be dealt in.", amount=needed),),
    )


def _sizes(game: "FlopGame", money: Money) -> str:
    if game.structure != FIXED_LIMIT:
        return big_bets_in_words(game.structure, money(game.big_blind))
    sizes = say(
        "Bets and raises are {small} before the turn, and {big} from then on.",
        small=money(game.bet_size(0)),
        big=money(game.bet_size(2)),
    )
    return f"{sizes} {cap_in_words(game.max_raises)}"


def _showdown() -> Section:
    return Section(
        say("Showing and mucking"),
        [
            say(
                "The last player to bet or raise on the river shows first, or else the first on"
                " the button's left. A hand that is already beaten is mucked unseen. To show it,"
                " or a hand that wins when all fold, tick the box as you make your last move."
            ),
            say(
                "When a player is all-in and the betting is over, every hand is shown, and then"
                " the rest of the board is dealt."
            ),
        ],
    )


def _hands() -> Section:
    return Section(
        say("Hands, best first"),
        [
            say(
                "Your best five cards play. Within a class the higher cards win, the odd cards"
                " last. A-2-3-4-5 is the lowest straight."
            )
        ],
        examples=(
            Example("Jh Th 9h 8h 7h", say("Straight flush")),
            Example("Qc Qd Qh Qs 7c", say("Four of a kind")),
            Example("Tc Td Th 6s 6c", say("Full house")),
            Example("Ad Jd 9d 6d 2d", say("Flush")),
            Example("8c 7d 6h 5s 4c", say("Straight")),
            Example("Ac Ad Ah Js 5c", say("Three of a kind")),
            Example("Kc Kd 8h 8s 2c", say("Two pairs")),
            Example("Jc Jd Ah 7s 2c", say("One pair")),
            Example("Ac Qd 8h 6s 2c", say("High card")),
        ),
    )
