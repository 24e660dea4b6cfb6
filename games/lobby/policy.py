"""The house's switch for private tables, and the bounds within which a host sets the terms."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from ledger.controls import oversight
from ledger.core.languages import say
from ledger.core.money import show_money
from ledger.core.refusals import Forbidden, Invalid
from ledger.models import House, User

from ..models import PrivatePolicy
from ..rules.engine.game import Game, highest_stake, stake
from ..rules.engine.terms import percent
from ..rules.registry import GAMES
from ..wording import for_the_reader

SETTINGS = tuple(field.name for field in PrivatePolicy._meta.fields if not field.primary_key)


def current() -> PrivatePolicy:
    return PrivatePolicy.objects.first() or PrivatePolicy(pk=1)


def in_force() -> PrivatePolicy:
    if not (policy := current()).allowed:
        raise Forbidden("no_private_tables", say("This house does not allow private tables."))
    return policy


def games() -> dict[str, type[Game]]:
    """Return the games that a host may choose: those in which the house stakes nothing."""
    return {key: game for key, game in GAMES.items() if game.is_poker}


@transaction.atomic
def change(manager: User, settings: Mapping[str, Any], reason: str) -> PrivatePolicy:
    """Change the given settings. Tables that are already open keep their terms."""
    if not manager.is_superuser:
        raise Forbidden("forbidden", "Only a manager sets the bounds of private tables.")
    reason = oversight.need_reason(reason)
    House.objects.select_for_update().get()
    policy = current()
    was = {name: getattr(policy, name) for name in SETTINGS}
    wanted = {name: settings.get(name, was[name]) for name in SETTINGS}
    before, after = oversight.differences(was, wanted)
    vars(policy).update(after)
    if policy.min_stake > policy.max_stake:
        raise Invalid("bad_bounds", "The minimum stake is above the maximum.")
    if policy.min_commission_bps > policy.max_commission_bps:
        raise Invalid("bad_bounds", "The minimum commission is above the maximum.")
    if after:
        policy.save()
        oversight.log(manager, "set_private_tables", "house", reason, before, after)
    return policy


@for_the_reader
def in_words(policy: PrivatePolicy) -> dict[str, str]:
    return {
        "stakes": say(
            "The big blind or minimum bet is {least} or more, and no ante, blind or bet limit is"
            " above {most}.",
            least=show_money(policy.min_stake),
            most=show_money(policy.max_stake),
        ),
        "commission": say(
            "The commission is from {least} to {most}, and any cap on it is {cap} or more.",
            least=percent(policy.min_commission_bps),
            most=percent(policy.max_commission_bps),
            cap=show_money(policy.min_commission_cap),
        ),
    }


def usual_commission(policy: PrivatePolicy, game: type[Game]) -> dict[str, Any]:
    """Return the game's default commission, adjusted to fit the bounds."""
    terms = game().terms
    rate, cap = terms["commission_bps"], terms["commission_cap"]
    return {
        "commission_bps": min(max(rate, policy.min_commission_bps), policy.max_commission_bps),
        "commission_cap": None if cap is None else max(cap, policy.min_commission_cap),
    }


def require_within(policy: PrivatePolicy, rules: Game) -> None:
    rate, cap = rules.terms["commission_bps"], rules.terms["commission_cap"]
    kept = {
        "stakes": policy.min_stake <= stake(rules) and highest_stake(rules) <= policy.max_stake,
        "commission": policy.min_commission_bps <= rate <= policy.max_commission_bps
        and (cap is None or cap >= policy.min_commission_cap),
    }
    if broken := [in_words(policy)[name] for name in kept if not kept[name]]:
        outside = say("These terms are outside the house's bounds.")
        raise Invalid("out_of_bounds", " ".join([outside, *broken]))
