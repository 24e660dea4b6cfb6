"""What a table's terms earn the house, and consent to terms that favour the player."""

from dataclasses import asdict
from typing import Any

from ledger import oversight
from ledger.models import User
from ledger.refusals import Forbidden
from ledger.roles import Role

from ...rules.asian_stud import AsianStud
from ...rules.engine.game import Game
from ...rules.fairness.odds import advantages, exact_odds


def appraise(rules: Game) -> dict[str, Any] | None:
    """None where the house stakes nothing, as in poker."""
    if not isinstance(rules, AsianStud):
        return None
    odds = exact_odds(rules)
    return asdict(odds) | {
        "greatest_payout": rules.greatest_payout,
        "player_advantages": advantages(rules, odds),
    }


def require_consent(actor: User, table_id: int, rules: Game, consent: bool, reason: str) -> None:
    appraisal = appraise(rules)
    if not (appraisal and (found := appraisal["player_advantages"])):
        return
    if not (consent and Role.SUPERVISOR in actor.roles):
        raise Forbidden(
            "consent_needed",
            f"These terms give players the advantage: {'; '.join(found)}."
            " Only a supervisor may set them, with their explicit consent and a reason.",
        )
    after = {"terms": rules.terms, "player_advantages": found}
    reason = oversight.need_reason(reason)
    oversight.log(actor, "consent_to_terms", f"table:{table_id}", reason, after=after)
