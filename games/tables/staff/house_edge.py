"""What a table's terms earn the house, and consent to terms that favour the player."""

from typing import Any

from ledger.controls import oversight
from ledger.core.refusals import Forbidden
from ledger.core.roles import Role
from ledger.models import User

from ...rules.engine.game import Game


def appraise(rules: Game) -> dict[str, Any] | None:
    """None where the house stakes nothing, as in poker, or the game does not say."""
    odds = rules.house_edge()
    if odds is None:
        return None
    return {
        **{edge.key: edge.percent for edge in odds.edges},
        **odds.spread,
        "greatest_payout": rules.greatest_payout,
        "player_advantages": rules.player_advantages(),
    }


def require_consent(actor: User, table_id: int, rules: Game, consent: bool, reason: str) -> None:
    found = rules.player_advantages()
    if not rules.is_poker and rules.house_edge() is None:
        found = [f"{rules.title} does not declare its odds"]
    if not found:
        return
    if not (consent and Role.SUPERVISOR in actor.roles):
        raise Forbidden(
            "consent_needed",
            f"These terms may give players the advantage: {'; '.join(found)}."
            " Only a supervisor may set them, with their explicit consent and a reason.",
        )
    after = {"terms": rules.terms, "player_advantages": found}
    reason = oversight.need_reason(reason)
    oversight.log(actor, "consent_to_terms", f"table:{table_id}", reason, after=after)
