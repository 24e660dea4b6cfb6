"""Signed links that show an operator's support staff a round as their player saw it."""

from datetime import timedelta

from django.core import signing

from ledger.core.languages import say
from ledger.core.refusals import Forbidden
from ledger.models import Operator, User

from ...models import Round
from . import rounds

LASTS = timedelta(days=7)
_SALT = "replay"


def sign(round_id: int, player_id: int, operator: Operator) -> str:
    revocations = [operator.revocations] if operator.revocations else []
    return signing.dumps([round_id, player_id, *revocations], salt=_SALT)


def open_link(link: str) -> tuple[Round, User]:
    try:
        round_id, player_id, *revocations = signing.loads(link, salt=_SALT, max_age=LASTS)
        player = User.objects.get(
            pk=player_id, operator__active=True, operator__revocations=sum(revocations)
        )
    except (signing.BadSignature, User.DoesNotExist):
        message = say(
            "This link is incomplete or has expired. The feed of rounds gives a fresh one."
        )
        raise Forbidden("bad_link", message) from None
    return rounds.ended_round(player, round_id), player
