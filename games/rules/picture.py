"""Adds events up into what a viewer sees. It needs no deck and plays no rules."""

from collections.abc import Iterable
from typing import Any

from .engine.felt import HOUSE, Event, Part


def public_picture(stacks: dict[int, int], parts: Iterable[Part]) -> dict[str, Any]:
    """The round as a spectator sees it. Takes the public parts of events, and nothing else."""
    seats: dict[int, dict[str, Any]] = {
        seat: {
            "seat": seat,
            "stack": stack,
            "wagers": {},
            "cards": [],
            "action": None,
            "folded": False,
            "hand": None,
            "result": None,
        }
        for seat, stack in stacks.items()
    }
    house: dict[str, Any] = {"cards": [], "hand": None}
    holders = seats | {HOUSE: house}
    waiting: dict[int, str] = {}
    middle, pots, wins = 0, [], []
    for event in parts:
        match event["kind"]:
            case "ask":
                waiting[event["seat"]] = event["clock"]
                seats[event["seat"]]["action"] = None
            case "move":
                del waiting[event["seat"]]
                seats[event["seat"]].update(
                    action=event["action"], folded=event["action"] == "fold"
                )
            case "chips":
                middle += _move_chips(seats[event["seat"]], event)
            case "card":
                face = {"card": event.get("card"), "wild": event.get("wild", False)}
                holders[event["seat"]]["cards"].append({"position": event["position"], **face})
            case "pots":
                pots = event["pots"]
                for seat in seats.values():
                    seat["wagers"] = {}
            case "show":
                holders[event["seat"]].update(cards=event["cards"], hand=event["hand"])
            case "win":
                wins.append({key: event[key] for key in ("pot", "amount", "seats", "hand")})
            case "result":
                seats[event["seat"]]["result"] = {"sum": event["sum"], "net": event["net"]}
    return {
        "seats": list(seats.values()),
        "house": house,
        "middle": middle,
        "pots": pots,
        "wins": wins,
        "waiting": sorted(waiting),
        "clock": next(iter(waiting.values()), None),
    }


def _move_chips(seat: dict[str, Any], event: Part) -> int:
    """Apply a chips event to its seat, and return what the middle gains."""
    amount: int = event["amount"]
    source, destination = event["from"], event["to"]
    seat["stack"] += amount * ((destination == "stack") - (source == "stack"))
    if destination == "middle":
        seat["wagers"][event["transfer"]] = seat["wagers"].get(event["transfer"], 0) + amount
        return amount
    return -amount if source == "middle" else 0


def private_pictures(seats: Iterable[int], events: Iterable[Event]) -> dict[int, dict[str, Any]]:
    """For each seat, what its player knows of their own cards, and what they are being asked."""
    own: dict[int, dict[str, Any]] = {
        seat: {"cards": [], "prompt": None, "three": None} for seat in seats
    }
    for public, private in events:
        mine = own.get(public.get("seat", HOUSE))
        if mine is None:
            continue
        if public["kind"] == "card":
            face = private or public
            card = {"card": face["card"], "wild": face["wild"], "down": private is not None}
            mine["cards"].append({"position": public["position"], **card})
        elif public["kind"] == "move":
            mine.update(private or {}, prompt=None)
        elif private:
            mine.update(private)
    return own
