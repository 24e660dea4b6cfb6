"""The person behind an account: their identity, exclusions, notes and authenticator."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect

from ...controls import approvals, persons
from ...core import clock
from ...core.languages import show_time
from ...core.refusals import in_words
from ...core.roles import READERS, Role
from ...models import User
from ...web.access import SignedIn, allow
from ...web.fields import Reason
from ...web.forms import Action, Question, form_for, page_with_forms, paged
from .. import exclusions, identities, resets, users
from ..api.people import DeskExclusion, NewIdentity, NewNote
from ..identities import DESK, Details
from ..models.accounts import FOR_GOOD

_LENGTHS = {183: "six months", 365: "a year", 1826: "five years", exclusions.LONGEST_DAYS: "good"}


IdentityForm = form_for(NewIdentity, reason=None, namesake=None)
DeskExclusionForm = form_for(
    DeskExclusion,
    days=forms.TypedChoiceField(
        label="For",
        coerce=int,
        choices={days: words.capitalize() for days, words in _LENGTHS.items()},
    ),
)


def summary(player: User) -> dict[str, Any]:
    """For `console/people/person_summary.html`, on the player's own page."""
    return {
        "identity": identities.of(player),
        "owed": player.debts.total(),
        "last_note": player.notes.select_related("author").order_by("pk").last(),
    }


def identity_facts(reader: User, user: User) -> dict[str, Any]:
    """For `console/people/identity.html`."""
    identity = identities.of(user)
    return {
        "identity": identity,
        "details": identity.person if identity and reader.roles & DESK else None,
        "other_accounts": identities.other_accounts(user, identity.person) if identity else (),
    }


def recording(actor: User, user: User) -> Action:
    def ask(reason: str = "", **typed: Any) -> Question | None:
        if found := identities.would_join(user, Details(**typed)):
            others, aside = ", ".join(map(str, found)), in_words(identities.joining_cautions(found))
            return Question(f"Record {user} as the person who holds {others}?", "Record", aside)
        return None

    def record(reason: str = "", **typed: Any) -> str:
        identities.record(actor, user, Details(**typed), reason)
        return f"You recorded the identity of {user}."

    form = NewIdentity if Role.SUPERVISOR in actor.roles else IdentityForm
    return Action(form, record, confirm=ask)


@allow(DESK | READERS)
def person(request: SignedIn, player_id: int) -> HttpResponse:
    staff, player = request.user, users.find_player(player_id)
    if player.is_practice:
        return redirect("admin:player", player.pk)

    def ask_to_exclude(days: int, reason: str) -> Question:
        theirs = User.objects.filter(pk__in=persons.accounts_of(player.pk)).order_by("pk")
        aside = f"Nobody can undo this. It holds for: {', '.join(map(str, theirs))}."
        aside += f" {in_words(identities.exclusion_cautions(player))}"
        return Question(f"Exclude {player} for {_LENGTHS[days]}?", "Exclude", aside)

    def exclude(days: int, reason: str) -> str:
        exclusions.exclude_at_desk(staff, player, days, reason)
        until = None if player.excluded_for_good else player.excluded_until
        length = f"until {show_time(until)}" if until else "for good"
        return f"You recorded that {player} is excluded {length}."

    def note(text: str) -> str:
        users.add_note(staff, player, text)
        return f"You added a note on {player}."

    def reset(reason: str) -> str:
        if waiting := resets.reset_authenticator(staff, player, reason):
            return f"You sent {approvals.describe(waiting)} to the Queue, for a second person."
        return f"You reset the authenticator of {player}, and ended their sessions and tokens."

    actions = {}
    if staff.roles & DESK:
        actions["identity"] = recording(staff, player)
        actions["exclude"] = Action(DeskExclusionForm, exclude, confirm=ask_to_exclude)
        actions["note"] = Action(NewNote, note)
    if Role.SUPERVISOR in staff.roles:
        actions["authenticator"] = Action(Reason, reset)
    context = {
        "player": player,
        "exclusions": player.exclusions.select_related("recorded_by").order_by("-pk")[:50],
        "for_good": clock.now() + FOR_GOOD,
        **identity_facts(staff, player),
        **paged(request, player.notes.select_related("author"), "id"),
    }
    return page_with_forms(request, "console/people/person.html", actions, context)
