"""Voiding an unfinished round. It needs a second person, unless a fault has paused the table."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.urls import reverse

from ledger.books import accounts
from ledger.controls import approvals, oversight
from ledger.core.models import get_or_missing
from ledger.core.money import format_money
from ledger.core.refusals import Refusal
from ledger.models import User

from ...models import Round, VoidRequest
from ..engine import rounds
from ..engine.locking import locked, pausing_on_fault
from ..engine.state import TableState

Status = VoidRequest.Status


class RoundApproval(approvals.Approval):
    """A request about a round in play, decided under its table's lock. The table lapses it when
    the round ends."""

    urgent = True
    state: TableState

    @property
    def subject(self) -> str:
        return f"round:{self.request.round_id}"

    def url(self) -> str:
        return reverse("admin:table", args=[self.request.round.table_id])

    def player_ids(self) -> list[int]:
        return list(self.request.round.players.values())

    def why_obsolete(self) -> str:
        return rounds.ENDED_FIRST if self.request.round.ended_at else ""

    @contextmanager
    def locked(self) -> Iterator[None]:
        table_id = self.request.round.table_id
        with pausing_on_fault(table_id), locked(table_id) as self.state:
            yield

    @property
    def live(self) -> Round:
        if self.state.live_round is None:
            raise Refusal("round_ended", "That round has ended. Correct it from its page.")
        return self.state.live_round


class VoidApproval(RoundApproval):
    name, label = "void", "Void"
    may_be_alone = True
    log_actions = {"approve": "void"}

    def describe(self) -> str:
        return f"the void of round {self.request.round_id} at {self.request.round.table}"

    def details(self) -> Iterator[str]:
        live = self.request.round
        staked = format_money(accounts.balance(accounts.wagers(live.table_id)))
        yield f"It hands back the {staked} staked so far."
        yield f"In the round: {', '.join(live.names.values())}."

    def log_facts(self) -> dict[str, int]:
        return {"request": self.request.pk}

    def on_approved(self) -> None:
        self.save()  # Ending the round lapses any request that is still pending.
        rounds.void(self.state, self.live, self.request.decided_by_id, self.request.reason)
        refunds = {posting.destination: posting.amount for posting in self.state.postings}
        self.before = {"status": Round.Status.LIVE}
        self.after = {"status": Round.Status.VOID, "refunds": refunds}
        self.after["fault"] = self.state.table.fault


def ask(dealer: User, round_id: int, reason: str) -> VoidRequest:
    """Ask to void a round. Play goes on meanwhile, unless the dealer pauses the table."""
    reason = oversight.need_reason(reason)
    table_id = get_or_missing(Round.objects.filter(pk=round_id), "round").table_id
    with locked(table_id) as state:
        earlier = VoidRequest.objects.filter(round=round_id)
        request = earlier.filter(status__in=(Status.PENDING, Status.APPROVED)).first()
        live = state.live_round
        if live and live.pk == round_id:
            new = VoidRequest(round=live, reason=reason, asked_by=dealer)
            request = request or approvals.ask(new)
            live.void_asked = True
            if state.table.fault:
                void_alone(state, request, dealer)
        elif request is None:
            raise Refusal("round_ended", "That round has ended. Correct it from its page.")
    return request


def void_alone(state: TableState, request: VoidRequest, actor: User | None) -> None:
    """Void the round with no second person: after a fault, or from the command line."""
    approval = VoidApproval(request)
    approval.state = state
    approvals.approve_alone(approval, actor)
