"""The forms on a player's page that hold their funds and suspend them."""

from collections.abc import Callable

from ...cage.payments import unchecked
from ...core.money import format_money
from ...core.refusals import Refusal
from ...models import Cause, User
from ...users.api.players import Holding
from ...web.fields import Reason
from ...web.forms import Action, Form, Question, form_for
from .. import holds

HoldForm = form_for(Holding, held=None, deposits_checked=None)


def actions(supervisor: User, player: User) -> dict[str, Action]:
    def placing(form: type[Form] | type[Reason], place: Callable[..., Cause], did: str) -> Action:
        def do(reason: str) -> str:
            cause = place(supervisor, player, reason)
            if (cause.placed_by, cause.reason) != (supervisor, reason):
                first = f"{cause.placed_by} had already {did} {player}."
                return f"{first} The reasons are now: “{cause.reason}”."
            return f"You {did} {player}."

        return Action(form, do)

    def ask_to_end(restriction: str, text: str, button: str) -> Question | None:
        """Ask first if this would also end what a case or a colleague has placed."""
        causes = player.causes.filter(restriction=restriction)
        if not causes.exclude(source=Cause.BY_HAND, placed_by=supervisor):
            return None
        return Question(text, button, " ".join(f"{cause}." for cause in causes))

    def ask_to_reinstate(reason: str) -> Question | None:
        return ask_to_end(holds.SUSPENSION, f"Reinstate {player}?", "Reinstate")

    shown = 0

    def ask_to_lift(reason: str) -> Question | None:
        nonlocal shown
        if not (shown := unchecked.total(holds.on(player))):
            return ask_to_end(holds.HOLD, f"Lift the hold on {player}?", "Lift the hold")
        text = f"Has the bank confirmed all {format_money(shown)} deposited for {player}?"
        aside = "Lifting the hold vouches for these deposits by card or bank, and frees the money."
        return Question(text, "Lift the hold", aside)

    def lift(reason: str) -> str:
        if not unchecked.lift_hold(supervisor, player, reason, shown):
            raise Refusal("already_decided", f"Somebody had already lifted the hold on {player}.")
        return f"You lifted the hold on {player}."

    def reinstate(reason: str) -> str:
        if not holds.reinstate(supervisor, player, reason):
            raise Refusal("already_decided", f"Somebody had already reinstated {player}.")
        return f"You reinstated {player}."

    return {
        "hold": placing(HoldForm, holds.place, "held the funds of"),
        "unhold": Action(HoldForm, lift, confirm=ask_to_lift),
        "suspend": placing(Reason, holds.suspend, "suspended"),
        "reinstate": Action(Reason, reinstate, confirm=ask_to_reinstate),
    }
