"""A tournament's money at operators' wallets, under the house's controls, and after a restore."""

from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import DatabaseError, transaction
from django.urls import reverse

from games.audit.pack.check import check_pack
from games.audit.pack.reader import Pack
from games.audit.seals import verify_house
from games.integrity import cases, losses, watch
from games.integrity.analysis import pace
from games.integrity.analysis.finding import Finding
from games.models import Case, Entrant, Round
from games.tables.engine.view import current_views
from games.tables.players import moves, seats
from games.tournaments import entries
from ledger.cage.corrections import adjustments
from ledger.cage.payments import cashier, reversals
from ledger.controls import approvals, holds, policy, reviews
from ledger.core import clock as house_clock
from ledger.core.refusals import Refusal
from ledger.models import Debt, Reconciliation, WalletCall
from ledger.operators import credit
from ledger.restores import wallet_calls
from ledger.users import limits
from tests.games.audit.conftest import export  # noqa: F401
from tests.support import cast, wallets
from tests.support.cast import key, user
from tests.support.operators import Partner, outcome
from tests.support.pages import words

from .field import Field, meekly

pytestmark = pytest.mark.usefixtures("sqlite")
DAY = 24 * 3600


@pytest.fixture
def sound(export):  # noqa: F811
    def check():
        verify_house()
        check_pack(Pack(export()))

    return check


@pytest.fixture
def acme(sqlite, clock):
    with wallets.Wallet() as theirs:
        yield Partner("Acme", theirs)
        assert theirs.breaches == []


def register(guest, field):
    return guest.ask(f"POST tournaments/{field.id}/register/", key=key())


def two_guests(acme, field):
    guests = acme.launch(), acme.launch("u-2", "Bob")
    assert [register(each, field).status_code for each in guests] == [200, 200]
    return guests


def gains(guests):
    return sorted(each.funds - wallets.FUNDS for each in guests)


def winner(field):
    return field.row.entrants.get(place=1).player


def test_an_operators_players_pay_once_and_are_paid(acme, clock, sound):
    guests = two_guests(acme, field := Field(clock, entrants=2))
    register(guests[0], field)
    field.finish()
    acme.catch_up()
    assert gains(guests) == [-1050, 950]
    calls = [(c["type"], c["amount"], c["tournament"]) for c in acme.feed("transactions")[0]]
    assert calls == [*[("debit", 1050, field.id)] * 2, ("credit", 2000, field.id)]
    assert {call["tournament"] for call in acme.wallet.heard} == {field.id}
    stated = {"entries": 2100, "prizes": 2000, "revenue": 100, "owed": 100, "tables_close": 0}
    stated |= {"from_other_players": 0, "undelivered_close": 0}
    assert acme.get("statement").items() >= stated.items()
    assert credit.position(acme.row).outstanding == 100
    sound()


def test_a_refund_goes_back_to_the_operator_and_the_player_may_enter_again(acme, clock, sound):
    field, ada = Field(clock, entrants=2), acme.launch()
    register(ada, field)
    entries.unregister(field.id, user(ada.name))
    acme.catch_up()
    assert gains([ada]) == [0]
    register(ada, field)
    assert gains([ada]) == [-1050]
    sound()


def test_a_debit_is_rolled_back_if_its_answer_is_lost(acme, clock, sound):
    field, ada = Field(clock, entrants=2), acme.launch()
    acme.wallet.trick = lambda call, apply: apply() and None
    assert register(ada, field).status_code == 503
    acme.wallet.trick = None
    assert register(ada, field).status_code == 200
    assert [call["type"] for call in acme.wallet.heard] == ["debit", "rollback", "debit"]
    assert (gains([ada]), field.row.entrants.count()) == ([-1050], 1)
    sound()


def test_a_debit_is_rolled_back_if_the_tournament_fills_meanwhile(acme, clock, monkeypatch):
    field, ada, send = (
        Field(clock, 1, entrants=2),
        acme.launch(),
        entries.buy_ins.delivery.send_debit,
    )
    monkeypatch.setattr(
        entries.buy_ins.delivery, "send_debit", lambda debit: field.enter("player1") and send(debit)
    )
    assert outcome(register(ada, field)) == (409, "tournament_full")
    acme.catch_up()
    assert gains([ada]) == [0]


def test_an_entry_counts_against_the_operators_credit(acme, clock):
    credit.set_limit(None, acme.row, 2000, "A test")
    field = Field(clock, entrants=3)
    register(acme.launch(), field)
    assert outcome(register(acme.launch("u-2", "Bob"), field)) == (409, "credit_limit")


def test_an_operators_figures_have_no_chips(acme, clock):
    two_guests(acme, field := Field(clock, entrants=2))
    field.tick(times=2)
    shown = acme.get("players", player="u-1")
    assert (field.seated().count(), shown["on_tables"], shown["tables"][0]["chips"]) == (2, 0, 0)


def test_a_prize_waits_for_a_hold(acme, clock):
    guests = two_guests(acme, field := Field(clock, entrants=2))
    for each in guests:
        holds.place(user("supervisor"), user(each.name), "A test")
    field.finish()
    acme.catch_up()
    assert gains(guests) == [-1050, -1050]


def test_a_refund_repays_a_correction_that_the_wallet_refused(acme, clock, sound):
    field, ada = Field(clock, entrants=2), acme.launch()
    register(ada, field)
    acme.wallet.balances["u-1"] = 0
    adjustments.ask(user("cashier"), user(ada.name), -300, "A mistake", key())
    acme.catch_up()
    entries.unregister(field.id, user(ada.name))
    acme.catch_up()
    assert (ada.funds, Debt.objects.outstanding().count()) == (750, 0)
    sound()


@pytest.mark.parametrize("has_started", [False, True])
def test_a_restore_undoes_lost_entries_and_prizes(acme, clock, back_up, sound, has_started):
    field, guests = Field(clock, entrants=2), (acme.launch(), acme.launch("u-2", "Bob"))
    register(guests[0], field)
    if has_started:
        register(guests[1], field)
        field.play_until(Round.objects.filter(status="live").exists, meekly)
    restored = back_up()
    register(guests[1], field)
    field.finish()
    acme.catch_up()
    record = [wallet_calls.Call(*map(c.get, wallet_calls.COLUMNS)) for c in acme.wallet.heard]
    with restored:
        call_command("finish_restore")
        waiting = Reconciliation.objects.get(operator=acme.id)
        wallet_calls.enter(waiting.pk, record)
        acme.reconcile()
        acme.catch_up()
        assert field.row.status == ("cancelled" if has_started else "registering")
        assert (gains(guests), WalletCall.objects.pending().count()) == ([0, 0], 0)
        sound()


@pytest.mark.parametrize("has_started", [False, True])
def test_reversing_a_deposit_that_paid_for_an_entry_leaves_a_debt_and_stops_play(
    clock, sound, has_started
):
    receipt, player = cast.deposit("player1", 10_50), user("player1")
    cashier.withdraw(user("cashier"), player, cast.FUNDS, key())
    (field := Field(clock, 1, entrants=2)).enter("player1")
    field.tick(times=has_started)
    asked = reversals.ask(user("cashier"), receipt.sequence, "Never paid")
    approvals.decide(type(asked), user("supervisor"), asked.pk, True)
    sitting_out = field.seated().filter(player=player).values_list("sitting_out", flat=True)
    for table_id in field.tables():
        seats.leave(table_id, user(field.names[0]))
    field.tick(2, times=20)
    expected = (["restricted"], 0) if has_started else ([], 10_50)
    assert (list(sitting_out), cast.wallet("player1"), player.debts.total()) == (*expected, 10_50)
    sound()


def loss_today(player):
    return limits.used(player.limits.get(), house_clock.now())


def entered_yesterday(clock, entrants):
    field = Field(clock, 2, entrants=entrants)
    for name in field.names:
        limits.set_limit(user(name), "loss", "day", 20_00)
    clock.jump(DAY)
    return field


def test_yesterdays_entry_counts_as_lost_until_it_is_refunded(clock):
    player = user((field := entered_yesterday(clock, 3)).names[0])
    assert loss_today(player) == 1050
    entries.unregister(field.id, player)
    assert loss_today(player) == 0
    clock.jump(DAY)
    assert loss_today(player) == 0


def test_a_prize_for_yesterdays_entry_counts_less_that_entry(clock):
    (field := entered_yesterday(clock, 2)).finish()
    assert sorted(loss_today(user(name)) for name in field.names) == [-950, 1050]
    clock.jump(DAY)
    assert [loss_today(user(name)) for name in field.names] == [0, 0]


def test_the_reminder_counts_entries_and_prizes_and_no_chips(clock):
    (field := Field(clock, 2)).finish()
    sittings = (seats.playing_time(user(name), house_clock.now()) for name in field.names)
    assert sorted(each["net"] for each in sittings) == [-1050, 950]


def test_staff_cannot_reset_the_password_of_a_player_at_a_tournaments_table(clock):
    (field := Field(clock, 2)).tick(times=2)
    with pytest.raises(Refusal, match="must leave their tables"):
        cast.reset_password(user("cashier"), user(field.names[0]), "Forgotten")


def test_the_database_refuses_to_change_a_final_result(clock):
    Field(clock, 2).finish()
    with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
        Entrant.objects.update(prize=1)


def reviewed(field):
    policy.change(None, {"review_winnings_above": 500}, "A test")
    field.finish()
    return waiting(field)


def waiting(field):
    check = reviews.Check(winner(field))
    with transaction.atomic():
        return sum(amount for _, amount in check.parts(100_00))


def case_page(signed_in, case):
    return words(signed_in("supervisor").get(reverse("admin:case", args=[case.pk])))


def test_heads_up_winnings_wait_once_and_their_case_shows_the_money(clock, signed_in):
    assert reviewed(field := Field(clock, 2)) == 950
    assert f"lost $9.50 to {winner(field)}" in case_page(signed_in, Case.objects.get())
    clock.jump(2 * DAY)
    assert waiting(field) == 0


def test_a_prize_that_is_paid_after_its_player_went_out_counts_from_the_payment(clock):
    late = {"starts_at": clock.now + timedelta(seconds=1), "late_minutes": 30, "seats": 2}
    field = Field(clock, 4, prizes=[25] * 4, decide_seconds=600, **late)
    field.tick(3, times=2)
    while not (out := field.row.entrants.filter(status="out").first()):
        field.play_round(field.tables()[0])
        field.tick(3)
    since = clock.now + timedelta.resolution
    assert (out.prize, losses.tournament_results([out.player_id], since)) == (0, [])
    field.finish()
    (result,) = losses.tournament_results([out.player_id], since)
    assert result.nets[out.player_id] == -50
    assert losses.tournament_results([out.player_id], result.ended_at + timedelta.resolution) == []


def test_the_winner_of_a_larger_field_does_not_wait(clock):
    assert reviewed(Field(clock, 4)) == 0


def test_dumping_chips_opens_a_case_that_shows_no_chips_as_money(clock, signed_in):
    terms = {"ante": 10, "min_bet": 10, "max_bet": 45_000}
    field = Field(clock, 2, game="as-nas", chips=1_000_000, terms=terms)
    loser, has_bet = user(field.names[0]).pk, set()

    def dump():
        views = current_views(table_id := field.tables()[0])
        while asked := [(n, own["prompt"]) for n, own in views.private.items() if own["prompt"]]:
            (player, prompt), round_id = asked[0], views.public["round"]["id"]
            if round_id in has_bet:
                move = {"action": "fold"} if player == loser else {"action": "raise", "amount": 100}
            elif player == loser:
                move = {"action": "bet", "amount": 45_000}
                has_bet.add(round_id)
            else:
                move = {"action": "check"}
            turn = {"round": round_id, "prompt": prompt["id"]}
            views = moves.make_move(table_id, player, move | turn)

    while len(has_bet) < 8:
        field.tick(3)
        dump()
    watch.read_new_rounds()
    (finding,) = (case := Case.objects.get(kind="collusion")).findings
    assert (finding["flows"], finding["given"]) == ([], [])
    shown = case_page(signed_in, case)
    assert "It was in a tournament." in shown
    assert "$450" not in shown


def test_a_case_of_pace_shows_moves_made_in_a_tournament(clock, signed_in):
    (field := Field(clock, 2)).finish()
    last = Round.objects.filter(status="finished").latest("pk")
    case = cases.file(Finding(pace.TOO_REGULAR, (field.names[0],), 1, "Too steady."), last)
    assert "Their last 0 moves" not in case_page(signed_in, case)
