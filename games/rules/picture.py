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


def public_picture(
    stacks: dict[int, int], parts: Iterable[Part], money: Money = str
) -> dict[str, Any]:
    """Return the round as a spectator sees it, from the public parts of its events only."""
    seats: dict[int, dict[str, Any]] = {
        seat: {
            "seat": seat,
            "stack": stack,
            "wagers": {},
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
    house: dict[str, Any] = {"cards": [], "hand": None}
    board: list[Part] = []
    holders = seats | {HOUSE: house, BOARD: {"cards": board}}
    waiting: dict[int, str] = {}
    middle, pots, wins, run_out = 0, [], [], []
    for number, event in enumerate(parts):
        match event["kind"]:
            case "ask":
                waiting[event["seat"]] = event["clock"]
                seats[event["seat"]].update(action=None, recent_action=None, timed_out=False)
            case "move":
                del waiting[event["seat"]]
                seats[event["seat"]].update(
                    action=event["action"],
                    recent_action=event["action"],
                    timed_out=event["timed_out"],
                    folded=event["action"] == "fold",
                )
            case "chips":
                middle += _move_chips(seats[event["seat"]], event)
            case "card":
                face = {"card": event.get("card"), "wild": event.get("wild", False)}
                holders[event["seat"]]["cards"].append({"position": event["position"], **face})
            case "pots":
                pots = event["pots"]
                for seat in seats.values():
                    seat.update(wagers={}, recent_action="fold" if seat["folded"] else None)
            case "show":
                hand = _shown_hand(event["hand"], event["seat"])
                holders[event["seat"]].update(cards=list(event["cards"]), hand=hand)
            case "muck":
                seats[event["seat"]].update(action="muck", recent_action="muck")
            case "run_out":
                run_out.append({"event": number, "board": len(board)})
            case "win":
                said = {key: event[key] and words(event[key]) for key in ("pot", "hand")}
                wins.append({"amount": event["amount"], "seats": event["seats"], **said})
                wins[-1]["beats"] = [b | {"why": words(b["why"])} for b in event.get("beats", ())]
            case "result":
                lines = [line | {"label": words(line["label"], money)} for line in event["sum"]]
                seats[event["seat"]]["result"] = {"sum": lines, "net": event["net"]}
    return {
        "seats": list(seats.values()),
        "house": house,
        "board": board,
        "run_out": run_out,
        "middle": middle,
        "pots": pots,
        "wins": wins,
        "waiting": sorted(waiting),
        "clock": next(iter(waiting.values()), None),
    }


def _shown_hand(hand: Part, seat: int) -> Part:
    name = hand["words"]
    of_house = seat == HOUSE and isinstance(name, dict) and f"{name['code']}.house" in ENGLISH
    short = words(name, variant="house" if of_house else "short")
    return hand | {"words": words(name), "short": short, "group": group_of(hand)}


def _move_chips(seat: dict[str, Any], event: Part) -> int:
    """Apply a chips event to its seat, and return what the middle gains."""
    amount: int = event["amount"]
    source, destination = event["from"], event["to"]
    seat["stack"] += amount * ((destination == "stack") - (source == "stack"))
    if destination == "middle":
        kind = event.get("stake", event["transfer"])
        seat["wagers"][kind] = seat["wagers"].get(kind, 0) + amount
        return amount
    return -amount if source == "middle" else 0


def private_pictures(
    seats: Iterable[int], events: Iterable[Event], fields: Sequence[Field] = (), money: Money = str
) -> dict[int, dict[str, Any]]:
    """For each seat, what its player knows of their own cards, and what they are being asked."""
    own: dict[int, dict[str, Any]] = {
        seat: {"cards": [], "prompt": None, "three": None} for seat in seats
    }
    for public, private in events:
        mine = own.get(public.get("seat", HOUSE))
        if mine is None:
            continue
        if public["kind"] == "card":
            # It has no face if the key to the round's cards was lost.
            if "card" in (face := private or public):
                card = {"card": face["card"], "wild": face["wild"], "down": private is not None}
                mine["cards"].append({"position": public["position"], **card})
        elif public["kind"] == "move":
            mine.update(private or {}, prompt=None)
        elif private:
            mine.update(private)
    for mine in own.values():
        mine["prompt"] = mine["prompt"] and _shown_prompt(mine["prompt"], fields, money)
    return own


def _shown_prompt(prompt: Prompt, fields: Sequence[Field], money: Money) -> dict[str, Any]:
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
