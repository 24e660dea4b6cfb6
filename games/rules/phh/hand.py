"""Reads the text of a PHH file into hands whose amounts are whole chips."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from ..engine.cards import Card, read_cards
from ..engine.errors import MAX_AMOUNT, RuleError, quote
from ..holdem import Holdem
from ..omaha import Omaha
from ..poker.flop import FlopGame
from ..poker.structures import FIXED_LIMIT, NO_LIMIT, POT_LIMIT

VARIANTS: dict[str, tuple[type[FlopGame], str]] = {
    "NT": (Holdem, NO_LIMIT),
    "FT": (Holdem, FIXED_LIMIT),
    "PO": (Omaha, POT_LIMIT),
}
_OTHERS = {
    "NS": "no-limit short-deck hold'em",
    "FO/8": "fixed-limit Omaha high-low",
    "F7S": "fixed-limit seven-card stud",
    "F7S/8": "fixed-limit seven-card stud high-low",
    "FR": "fixed-limit razz",
    "N2L1D": "no-limit deuce-to-seven single draw",
    "F2L3D": "fixed-limit deuce-to-seven triple draw",
    "FB": "fixed-limit badugi",
}
_MOST_DECIMALS = 4
# Reading a dotted key, a number or a hand's actions costs the square of its length.
MOST_KEY_PARTS, LONGEST_WORD, MOST_ACTIONS = 4, 200, 1000
# TOML's four kinds of string, and a comment. None can fail once begun, so none backtracks.
_STRING_OR_COMMENT = re.compile(
    r'"""[^"\\]*(?:(?:\\[\s\S]|"(?!""))[^"\\]*)*"{0,5}'
    r"|'''[^']*(?:'(?!'')[^']*)*'{0,5}"
    r'|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
    r"|'[^'\n]*'?|#.*"
)
_LONG_WORD = re.compile(rf"(?<![\w-])[\w-]{{{LONGEST_WORD + 1}}}")
_LONG_KEY = re.compile(rf"\.(?:[ \t]*[\w-]+[ \t]*\.){{{MOST_KEY_PARTS - 1}}}")
_ACTION = re.compile(
    r"d (?P<deal>dh) p(?P<to>[0-9]{1,2}) (?P<hole>.+)|d (?P<board>db) (?P<shared>.+)"
    r"|p(?P<by>[0-9]{1,2}) (?:(?P<plain>f|cc)|(?P<bet>cbr) (?P<total>[0-9]+(?:\.[0-9]+)?)"
    r"|(?P<show>sm)(?: (?P<shown>.+))?)"
)


class Action(NamedTuple):
    # Its place in the hand's `actions`, from 1.
    number: int
    verb: str
    player: int
    # None for a card that is not known. `sm -` has one such card, and a muck has none.
    cards: list[Card | None]
    amount: Decimal


@dataclass
class Hand:
    game: type[FlopGame]
    structure: str
    # The chips in one of the file's units: 1, or 100 where it writes cents.
    scale: int
    # These three are in the order of the players. A negative blind is posted out of turn.
    stacks: list[int]
    antes: list[int]
    blinds: list[int]
    trim_antes: bool
    # The minimum bet before the turn, and from then on.
    bets: tuple[int, int]
    actions: list[Action]


def looks_like_phh(text: str) -> bool:
    return re.search(r"(?m)^[^\S\n]*variant[^\S\n]*=", text) is not None


def read_tables(text: str) -> Iterator[Any]:
    """The one hand of a `.phh`, or each of a `.phhs`."""
    _require_within_limits(text)
    try:
        whole = tomllib.loads(text, parse_float=Decimal)
    except (ValueError, RecursionError, ArithmeticError) as error:
        raise RuleError(f"not PHH, which is TOML: {error}") from None
    many = "variant" not in whole and any(isinstance(value, dict) for value in whole.values())
    yield from whole.values() if many else [whole]


def _require_within_limits(text: str) -> None:
    """`tomllib` has no limits of its own, so these are checked before it sees the text."""
    # A quoted part of a key becomes a bare one, and every line keeps its number.
    bare = _STRING_OR_COMMENT.sub(lambda found: " s " + "\n" * found[0].count("\n"), text)
    for pattern, fault in (
        (_LONG_WORD, f"a key or number has over {LONGEST_WORD} characters"),
        (_LONG_KEY, f"a dotted key has over {MOST_KEY_PARTS} parts"),
    ):
        if found := pattern.search(bare):
            line = bare.count("\n", 0, found.start()) + 1
            raise RuleError(f"line {line}: {fault}")


def read_hand(table: Any) -> Hand:
    if not isinstance(table, dict):
        raise RuleError(f"a hand must be a table of fields, not {quote(table)}")
    game, structure = _variant(table)
    names = ("small_bet", "big_bet") if table["variant"] == "FT" else ("min_bet", "min_bet")
    bets = [_amount(_field(table, name), name) for name in names]
    if (table["variant"], structure) == ("PO", FIXED_LIMIT):
        bets[1] *= 2
    stacks = _amounts(table, "starting_stacks")
    antes, blinds = (_amounts(table, n, len(stacks)) for n in ("antes", "blinds_or_straddles"))
    if min(bets) <= 0 or min(antes, default=0) < 0 or min(stacks, default=1) <= 0:
        raise RuleError("stacks and minimum bets must be above 0, and no ante below it")
    if len(stacks) == 2:
        antes, blinds = antes[::-1], blinds[::-1]
    actions = list(_actions(_field(table, "actions"), len(stacks)))
    scale = _scale([*bets, *stacks, *antes, *blinds, *(action.amount for action in actions)])
    trim = table.get("ante_trimming_status", False)
    if not isinstance(trim, bool):
        raise RuleError(f"ante_trimming_status must be true or false, not {quote(trim)}")

    def chips(amounts: list[Decimal]) -> list[int]:
        return [int(amount * scale) for amount in amounts]

    small, big = chips(bets)
    lists = chips(stacks), chips(antes), chips(blinds)
    return Hand(game, structure, scale, *lists, trim, (small, big), actions)


def _variant(table: dict[str, Any]) -> tuple[type[FlopGame], str]:
    code = _field(table, "variant")
    if not isinstance(code, str) or code not in VARIANTS:
        name = f" ({_OTHERS[code]})" if isinstance(code, str) and code in _OTHERS else ""
        raise RuleError(f"the variant {quote(code)}{name} is not dealt here; NT, FT and PO are")
    game, structure = VARIANTS[code]
    # PHH has no code for Omaha's other structures, so they are written as PO with our own field.
    own = table.get("_structure")
    return game, own if code == "PO" and own in (NO_LIMIT, FIXED_LIMIT) else structure


def _field(table: dict[str, Any], name: str) -> Any:
    if name not in table:
        raise RuleError(f"the hand has no {name}")
    return table[name]


def _amounts(table: dict[str, Any], name: str, count: int | None = None) -> list[Decimal]:
    values = _field(table, name)
    if not isinstance(values, list) or count not in (None, len(values)):
        raise RuleError(f"{name} must be a list with one amount for each player")
    return [_amount(value, name) for value in values]


def _amount(value: object, name: str) -> Decimal:
    if type(value) is int or (isinstance(value, Decimal) and value.is_finite()):
        amount = Decimal(value)
        if -MAX_AMOUNT <= amount <= MAX_AMOUNT and amount == round(amount, _MOST_DECIMALS):
            return amount
    raise RuleError(
        f"{name} holds {quote(value)}, which is not an amount up to {MAX_AMOUNT} with at most"
        f" {_MOST_DECIMALS} decimals"
    )


def _scale(amounts: list[Decimal]) -> int:
    """A hand that writes any decimal point is played in cents, or finer if it needs that."""
    decimals = max(-int(amount.as_tuple().exponent) for amount in amounts)
    return int(10 ** min(max(decimals, 2), _MOST_DECIMALS)) if decimals > 0 else 1


def _actions(lines: object, players: int) -> Iterator[Action]:
    if not isinstance(lines, list):
        raise RuleError(f"actions must be a list, not {quote(lines)}")
    if len(lines) > MOST_ACTIONS:
        raise RuleError(f"a hand may have {MOST_ACTIONS:,} actions, not {len(lines):,}")
    for number, line in enumerate(lines, 1):
        where = f"action {number}, {quote(line)},"
        text = " ".join(line.partition("#")[0].split()) if isinstance(line, str) else "?"
        if not text:
            continue
        if not (found := _ACTION.fullmatch(text)):
            raise RuleError(f"{where} is not one of hold'em or Omaha")
        verb = next(filter(None, found.group("deal", "board", "plain", "bet", "show")))
        player = int(found["to"] or found["by"] or 0)
        if verb != "db" and not 1 <= player <= players:
            raise RuleError(f"{where} names a player who is not in the hand")
        cards = _cards(found["hole"] or found["shared"] or found["shown"] or "", where)
        yield Action(number, verb, player, cards, _amount(Decimal(found["total"] or 0), where))


def _cards(text: str, where: str) -> list[Card | None]:
    words = re.findall(r"(?:10|\S)\S?", text)
    cards = [None if "?" in word or word == "-" else read_cards(word, where)[0] for word in words]
    if "Jk" in cards:
        raise RuleError(f"{where} holds a joker")
    return cards
