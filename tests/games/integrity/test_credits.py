"""An operator's credit waits for a review of winnings, or for a case of collusion."""

from datetime import timedelta

import pytest
from django.db import transaction

from games.integrity import cases, cash_outs, watch
from games.models import Case
from ledger.cage.corrections import posting
from ledger.models import Alert, Review, WalletCall
from ledger.operators import delivery, verify
from tests.support import cast
from tests.support.cast import user
from tests.support.operators import Partner
from tests.support.wallets import Wallet

from .cheating import STACK, dump, table_for
from .test_cash_outs import DAY, clear, repay, turn_on


@pytest.fixture
def seated(either_database):
    """An operator's player, to whom player1 has dumped chips."""
    turn_on()
    with Wallet(STACK) as wallet:
        partner = Partner("Acme", wallet)
        guest, scene = partner.launch(), table_for("player1")
        guest.sit(scene, STACK)
        dump(scene, 6, winner=guest.name)
        yield partner, guest, scene, scene.stacks()[guest.name] - STACK


def test_an_operators_player_gets_the_rest_at_once_and_the_winnings_after_a_day(seated, clock):
    partner, guest, scene, won = seated
    guest.leave(scene)
    delivery.send_due(partner.id)
    assert guest.funds == STACK
    left = guest.ask(f"GET tables/{scene.id}/leave/").json()
    assert [left[n] for n in ("held", "under_review", "on_its_way", "taken")] == [won, won, 0, 0]
    standing = partner.get("players", player=guest.player)
    assert standing["unsettled"][0]["review_ends_at"] == standing["review"]["ends_at"]
    assert [row["amount"] for row in partner.feed("transactions")[0] if row["review_ends_at"]] == [
        won
    ]
    assert delivery.retry(user("supervisor"), partner.row) == 0
    clock.jump(DAY)
    delivery.raise_alerts(clock.now)
    assert not Alert.objects.filter(kind__in=("wallet", "unpaid"))
    delivery.send_due(partner.id)
    assert guest.funds == STACK + won
    verify.verify_calls()


@pytest.mark.parametrize("either_database", ["sqlite", "postgres"], indirect=True)
def test_workers_that_race_for_a_closed_tables_credit_split_it_once(seated, request):
    partner, guest, scene, won = seated
    scene.act("close")
    workers = 4 if request.node.callspec.id == "postgres" else 1
    cast.at_once(*[lambda: delivery.send_due(partner.id)] * workers)
    assert (guest.funds, WalletCall.objects.pending().get().amount) == (STACK, won)
    clear()
    delivery.send_due(partner.id)
    assert guest.funds == STACK + won


def test_what_a_correction_leaves_of_a_waiting_credit_still_waits(seated):
    partner, guest, scene, _ = seated
    guest.leave(scene)
    delivery.send_due(partner.id)
    with transaction.atomic():
        posting.free_up(user(guest.name), 100, user("supervisor"))
    assert not delivery.sendable()


def test_a_credit_from_before_a_restore_waits_whole(seated):
    partner, guest, scene, won = seated
    guest.leave(scene)
    WalletCall.objects.pending().update(maybe_sent=True)
    delivery.send_due(partner.id)
    assert (guest.funds, WalletCall.objects.pending().get().amount) == (0, STACK + won)


def test_an_open_collusion_case_stops_credits_and_is_not_forgotten(seated, clock):
    partner, guest, scene, won = seated
    turn_on(case_withdrawals_wait=True, review_winnings_above=None)
    watch.read_new_rounds()
    guest.leave(scene)
    delivery.send_due(partner.id)
    assert guest.funds == 0
    review = guest.ask("GET me/").json()["review"]
    assert (review["amount"], review["ends_at"]) == (STACK + won, None)
    delivery.raise_alerts(clock.now + timedelta(hours=25))
    assert Alert.objects.filter(kind="unpaid", resolved_at=None)
    cases.close(user("supervisor"), Case.objects.get(kind="collusion").pk, "cleared", "Fair")
    delivery.send_due(partner.id)
    delivery.raise_alerts(clock.now)
    assert guest.funds == STACK + won
    assert not Alert.objects.filter(resolved_at=None)


def test_the_rounds_of_a_cleared_collusion_case_do_not_wait_again(seated):
    partner, guest, scene, won = seated
    turn_on(case_withdrawals_wait=True)
    watch.read_new_rounds()
    guest.leave(scene)
    cases.close(user("supervisor"), Case.objects.get(kind="collusion").pk, "cleared", "Fair")
    delivery.send_due(partner.id)
    assert guest.funds == STACK + won


def test_a_repayment_reduces_a_waiting_credit_and_its_review(seated):
    partner, guest, scene, won = seated
    guest.leave(scene)
    delivery.send_due(partner.id)
    repay(guest.name, won - 100)
    assert WalletCall.objects.pending().get().amount == Review.objects.get().amount == 100


def test_a_fault_in_the_check_postpones_only_that_credit(seated, clock, monkeypatch):
    partner, guest, scene, _ = seated
    guest.leave(scene)
    clock.jump(1)
    other = WalletCall.objects.open("credit", user(guest.name), 1_00)
    WalletCall.objects.filter(pk=other.pk).update(failures=1)  # It has been checked already.
    with monkeypatch.context() as patch:
        patch.setattr(cash_outs, "find", lambda *_: 1 / 0)
        assert delivery._claim(partner.id) == other
    other.settle("rolled_back")
    delivery.raise_alerts(clock.now)
    assert Alert.objects.filter(kind="unchecked", resolved_at=None)
    clock.jump(30)
    delivery.send_due(partner.id)
    delivery.raise_alerts(clock.now)
    assert guest.funds == STACK
    assert not Alert.objects.filter(kind="unchecked", resolved_at=None)
