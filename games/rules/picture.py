"""Adds events up into what a viewer sees. It needs no deck and plays no rules."""

from collections.abc import Iterable, Sequence
from typing import Any

from .engine.felt import BOARD, HOUSE, Event, Part
from .engine.fields import Field
from .engine.language import say
from .engine.phrases import ENGLISH, words
from .engine.prompts import Offer, Prompt
from .engine.sheet import Money
from .older_rounds import group_of

_OUTLINED = set("kind seat seats position card action amount from to transfer".split())


class Picture:
    """A round as its viewers see it, built up one event at a time.

    An event replaces the parts that it changes, and never alters them. So a view that was
    taken earlier stays as it was, and shares its unchanged parts with the next.
    """

    def __init__(
        self, stacks: dict[int, int], events: Iterable[Event] = (), money: Money = str
    ) -> None:
        self.seats: dict[int, Part] = {
            seat: {
                "seat": seat,
                "stack": stack,
                "wagers": {},
                "settled": {},
                "cards": [],
                "action": None,
                "recent_action": None,
                "timed_out": False,
                "folded": False,
                "hand": None,
                "result": None,
            }
            for seat, stack in stacks.items()
        }
        # What each seat's player knows of their own cards, and what they are being asked.
        self.own: dict[int, Part] = {
            seat: {"cards": [], "prompt": None, "three": None, "timed_out": None} for seat in stacks
        }
        self._holders = self.seats.copy()
        self._holders[HOUSE], self._holders[BOARD] = {"cards": [], "hand": None}, {"cards": []}
        self._shared: Part = {"run_out": [], "middle": 0, "pots": [], "wins": []}
        self._waiting: dict[int, str] = {}
        self._money, self._count = money, 0
        for event in events:
            self.add(event)

    @property
    def board(self) -> list[Part]:
        cards: list[Part] = self._holders[BOARD]["cards"]
        return cards

    def public(self) -> dict[str, Any]:
        """Return what a spectator sees, which depends only on the events' public parts."""
        return {
            "seats": list(self.seats.values()),
            "house": self._holders[HOUSE],
            "board": self.board,
            **self._shared,
            "waiting": sorted(self._waiting),
            "clock": next(iter(self._waiting.values()), None),
        }

    def change(self, seat: int, /, **changes: Any) -> None:
        self._holders[seat] = changed = self._holders[seat] | changes
        if seat in self.seats:
            self.seats[seat] = changed

    def add(self, event: Event) -> None:
        public, private = event
        self._add_public(public)
        if public.get("seat") in self.own:
            self._add_private(public, private)
        self._count += 1

    def _add_public(self, event: Part) -> None:
        seat, shared = event.get("seat", HOUSE), self._shared
        match event["kind"]:
            case "ask":
                self._waiting[seat] = event["clock"]
                self.change(seat, action=None, recent_action=None, timed_out=False)
            case "move":
                del self._waiting[seat]
                action, timed_out = event["action"], event["timed_out"]
                made = {"action": action, "recent_action": action, "folded": action == "fold"}
                self.change(seat, timed_out=timed_out, **made)
            case "chips":
                self._move_chips(seat, event)
            case "card":
                face = {"card": event.get("card"), "wild": event.get("wild", False)}
                card = {"position": event["position"], **face}
                self.change(seat, cards=[*self._holders[seat]["cards"], card])
            case "pots":
                shared["pots"] = event["pots"]
                for each, shown in self.seats.items():
                    self.change(each, wagers={}, recent_action="fold" if shown["folded"] else None)
            case "show":
                self.change(seat, cards=event["cards"], hand=_shown_hand(event["hand"], seat))
            case "muck":
                self.change(seat, action="muck", recent_action="muck")
            case "run_out":
                street = {"event": self._count, "board": len(self.board)}
                shared["run_out"] = [*shared["run_out"], street]
            case "win":
                win = {key: event[key] and words(event[key]) for key in ("pot", "hand")}
                win["beats"] = [b | {"why": words(b["why"])} for b in event.get("beats", ())]
                win |= {"amount": event["amount"], "seats": event["seats"]}
                shared["wins"] = [*shared["wins"], win]
            case "result":
                lines = [one | {"label": words(one["label"], self._money)} for one in event["sum"]]
                self.change(seat, result={"sum": lines, "net": event["net"]})

    def _move_chips(self, seat: int, event: Part) -> None:
        amount, source, destination = event["amount"], event["from"], event["to"]
        stack, wagers = self.seats[seat]["stack"], self.seats[seat]["wagers"]
        settled, kind = self.seats[seat]["settled"], wager_of(event)
        if destination == "middle":
            wagers = wagers | {kind: wagers.get(kind, 0) + amount}
        elif source == "house" or destination != "stack":
            won = amount if source == "house" else -amount
            settled = settled | {kind: settled.get(kind, 0) + won}
        stack += amount * ((destination == "stack") - (source == "stack"))
        self.change(seat, stack=stack, wagers=wagers, settled=settled)
        self._shared["middle"] += amount * ((destination == "middle") - (source == "middle"))

    def _add_private(self, public: Part, private: Part | None) -> None:
        seat, own = public["seat"], self.own[public["seat"]]
        if public["kind"] == "card":
            # It has no face if the key to the round's cards was lost.
            if "card" in (face := private or public):
                card = {"card": face["card"], "wild": face["wild"], "down": private is not None}
                cards = [*own["cards"], {"position": public["position"], **card}]
                self.own[seat] = own | {"cards": cards}
        elif public["kind"] == "move":
            timed_out = public["action"] if public["timed_out"] else None
            self.own[seat] = own | (private or {}) | {"prompt": None, "timed_out": timed_out}
        elif private:
            self.own[seat] = own | private


def wager_of(chips: Part) -> str:
    """Return the kind of stake that these chips are, or that the house is settling."""
    by_house = "house" in (chips["from"], chips["to"]) and isinstance(chips["note"], str)
    return str(chips["note"] if by_house else chips.get("stake", chips["transfer"]))


def outlines(events: Iterable[Part]) -> list[Part]:
    """Return what a page needs of each public event to animate it. The view has the rest."""
    return [
        {name: event[name] for name in event.keys() & _OUTLINED}
        | ({"wager": wager_of(event)} if event["kind"] == "chips" else {})
        for event in events
    ]


def _shown_hand(hand: Part, seat: int) -> Part:
    name = hand["words"]
    of_house = seat == HOUSE and isinstance(name, dict) and f"{name['code']}.house" in ENGLISH
    short = words(name, variant="house" if of_house else "short")
    return hand | {"words": words(name), "short": short, "group": group_of(hand)}


def shown_prompt(prompt: Prompt, fields: Sequence[Field], money: Money) -> dict[str, Any]:
    return {
        **prompt,
        "offers": [_shown_offer(offer, fields, money) for offer in prompt["offers"]],
        "barred": {action: words(why, money) for action, why in prompt["barred"].items()},
    }


def _shown_offer(offer: Offer, fields: Sequence[Field], money: Money) -> dict[str, Any]:
    """Add the fields to ask for, and the game's phrase `offer.ACTION` as a hint."""
    shown: dict[str, Any] = dict(offer)
    if (code := f"offer.{offer['action']}") in ENGLISH:
        shown["hint"] = words({**offer, "code": code}, money)
    for field in fields:
        if control := field.control(offer):
            about = {"name": field.name, "kind": field.kind, "label": say(field.label)}
            shown.setdefault("fields", []).append(about | control)
    return shown
