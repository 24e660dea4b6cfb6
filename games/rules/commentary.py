"""Tells events in words."""

from collections.abc import Callable, Iterator, Sequence

from .engine.felt import HOUSE, Part
from .engine.sheet import Money

_STAKES = {
    "ante": "antes {}",
    "bonus": "bets {} on the bonus",
    "bet": "bets {}",
    "call": "calls {}",
    "raise": "raises, putting in {}",
    "match": "pays {} to keep the three",
}


def tell(event: Part, name: Callable[[int], str], money: Money) -> str | None:
    """One sentence, or none for an event that its neighbours already tell."""
    seat = event.get("seat", HOUSE)
    who = "The house" if seat == HOUSE else name(seat)
    match event["kind"]:
        case "chips" if event["to"] == "middle":
            staked = _STAKES.get(event["transfer"], "puts in {}")
            return f"{who} {staked.format(money(event['amount']))}."
        case "move" if event["action"] not in _STAKES:
            verb = event["action"] + ("es" if event["action"].endswith("s") else "s")
            return f"{who} {'runs out of time and ' if event['timed_out'] else ''}{verb}."
        case "card" if "card" in event:
            return f"{who} is dealt {event['card']}{', wild' if event['wild'] else ''}."
        case "extra":
            return f"{who} has a four, which brings an extra card."
        case "uncalled":
            return f"{who} takes back {money(event['amount'])} that nobody called."
        case "show":
            cards = " ".join(card["card"] for card in event["cards"])
            return f"{who} shows {cards}: {event['hand']['words']}{_wilds(event['hand'])}."
        case "win":
            winners = " and ".join(map(name, event["seats"]))
            verb = "share" if len(event["seats"]) > 1 else "wins"
            how = f"with {event['hand']}" if event["hand"] else "without showing"
            return f"{winners} {verb} {event['pot']} of {money(event['amount'])} {how}."
        case "result":
            net = event["net"]
            outcome = f"is {money(abs(net))} {'up' if net > 0 else 'down'}" if net else "is even"
            return f"{who} {outcome}."
        case "draw":
            cards = ", ".join(f"{name(seat)} {card}" for seat, card in event["cards"])
            return f"{who} draws the first jack and takes the button ({cards})."
        case "void":
            return "The round is void, and every stake goes back."
    return None


def _wilds(hand: Part) -> str:
    pairs = zip(hand["plays"], hand.get("stands_for") or hand["plays"], strict=True)
    stand_ins = [f"{card} as {meaning}" for card, meaning in pairs if card != meaning]
    return f" ({', '.join(stand_ins)})" if stand_ins else ""


def latest(
    events: Sequence[Part], name: Callable[[int], str], money: Money
) -> Iterator[tuple[int, str]]:
    """Sentences with the numbers of their events, newest first."""
    for number in range(len(events) - 1, -1, -1):
        if sentence := tell(events[number], name, money):
            yield number, sentence
