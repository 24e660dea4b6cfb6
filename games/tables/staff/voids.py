"""Voiding an unfinished round: two people, unless a fault paused the table."""

from ledger.controls import oversight, persons
from ledger.core.refusals import Missing, Refusal
from ledger.models import User

from ...models import Round, VoidRequest
from ..engine import rounds
from ..engine.locking import locked
from ..engine.state import TableState

Status = VoidRequest.Status


def ask(dealer: User, round_id: int, reason: str) -> VoidRequest:
    """Play goes on meanwhile, unless the dealer pauses the table."""
    reason = oversight.need_reason(reason)
    table_id = Round.objects.filter(pk=round_id).values_list("table", flat=True).first()
    if table_id is None:
        raise Missing("round")
    with locked(table_id) as state:
        standing = VoidRequest.objects.filter(round=round_id)
        request = standing.filter(status__in=(Status.PENDING, Status.APPROVED)).first()
        live = state.live_round
        if live and live.pk == round_id:
            if request is None:
                request = live.void_requests.create(
                    reason=reason, asked_by=dealer, asked_at=state.now
                )
                after = {"request": request.pk}
                oversight.log(dealer, "ask_void", f"round:{round_id}", reason, after=after)
            if state.table.fault:
                _void(state, live, request, dealer, reason)
        elif request is None:
            raise Refusal("round_ended", "That round has ended. Correct it from its page.")
    return request


def decide(supervisor: User, request_id: int, approve: bool, reason: str = "") -> VoidRequest:
    """Deciding the same way twice does nothing more."""
    found = VoidRequest.objects.filter(pk=request_id)
    table_id = found.values_list("round__table", flat=True).first()
    if table_id is None:
        raise Missing("void request")
    with locked(table_id) as state:
        request, live = found.get(), state.live_round
        if request.status == (Status.APPROVED if approve else Status.REJECTED):
            pass
        elif request.status != Status.PENDING or live is None:
            raise already_decided(request)
        elif not approve:
            _settle(state, request, Status.REJECTED, supervisor)
            change = {"status": Status.PENDING}, {"status": Status.REJECTED}
            oversight.log(supervisor, "reject_void", f"round:{live.pk}", reason, *change)
        else:
            persons.require_different(
                [request.asked_by_id],
                supervisor,
                f"round:{live.pk}",
                describe(request),
                player_ids=[seat["player"] for seat in live.seats],
            )
            _void(state, live, request, supervisor, reason)
    return request


def describe(request: VoidRequest) -> str:
    return f"the void of round {request.round_id} at {request.round.table}"


def already_decided(request: VoidRequest) -> Refusal:
    by = f", by {request.decided_by}" if request.decided_by else ""
    done = f"{describe(request)} is already {request.status}{by}"
    return Refusal("already_decided", f"Nothing was done: {done}.")


def void_unasked(state: TableState, live: Round, reason: str) -> None:
    """From the command line, where there is nobody to ask or approve."""
    _void(state, live, live.void_requests.create(reason=reason, asked_at=state.now), None, reason)


def _void(
    state: TableState, live: Round, request: VoidRequest, actor: User | None, why: str
) -> None:
    rounds.void(state, live, actor.pk if actor else None)
    _settle(state, request, Status.APPROVED, actor)
    refunds = {posting.destination: posting.amount for posting in state.postings}
    after = {"status": Round.Status.VOID, "refunds": refunds, "fault": state.table.fault}
    oversight.log(
        actor, "void", f"round:{live.pk}", why or request.reason, {"status": "live"}, after
    )


def _settle(state: TableState, request: VoidRequest, status: str, actor: User | None) -> None:
    request.status, request.decided_by, request.decided_at = status, actor, state.now
    request.save()
