"""Each test plays on after a backup, restores it, and enters what was lost in the console."""

import io
import shutil
from importlib import import_module
from pathlib import Path

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import OperationalError
from django.utils import timezone

from games.audit.close import notices
from games.audit.reports import revenue
from games.audit.seals import verify_house
from ledger import books
from ledger.cage.drawers import shifts
from ledger.cage.payments import cashier, receipts, withdrawals
from ledger.controls import holds
from ledger.core.days import Period, Span, calendar
from ledger.core.refusals import Refusal
from ledger.models import Alert, Debt, Reconciliation, Restore, WalletCall
from ledger.restores import wallet_calls
from ledger.users import exclusions, limits
from tests.games.audit.conftest import export  # noqa: F401
from tests.support import cast, pages
from tests.support.cast import FUNDS, Scene, key, user, wallet
from tests.support.operators import Partner
from tests.support.tampering import guards_lifted
from tests.support.wallets import Wallet

UID = "0b9c7a52-52f4-4d0e-9a55-3f1d6c1f0a11"


@pytest.fixture
def page(signed_in):
    return lambda name="supervisor": signed_in(name).get("/admin/backups/")


@pytest.fixture
def sound(export):  # noqa: F811
    def check():
        verify_house()
        call_command("verify_ledger", "--pack", export(), stdout=io.StringIO())
        days = (calendar().day_of(at) for at in (user("manager").date_joined, timezone.now()))
        assert all(tie["agrees"] for tie in revenue.report(Period(*days)).ties)

    return check


@pytest.fixture
def acme(either_database):
    with Wallet() as theirs:
        yield Partner("Acme", theirs)
        assert theirs.breaches == []


def record_of(acme):
    """Every call that the wallet applied, as the operator would export them."""
    applied = {call["id"]: call for call in acme.wallet.heard if call["id"] in acme.wallet.moved}
    rows = (f"{c['id']},{c['type']},{c['player']},{c.get('amount', '')}" for c in applied.values())
    return "\n".join(["id,type,player,amount", *rows])


def upload(page, acme, text):
    held = Reconciliation.objects.filter(operator=acme.id).latest("pk")
    file = SimpleUploadedFile("calls.csv", text.encode())
    return pages.send(page(), f"record{held.pk}", record=file)


def confirm(page, acme=None):
    held = Reconciliation.objects.filter(operator=acme and acme.id).latest("pk")
    return pages.agree(pages.send(page(), f"confirm{held.pk}"))


def enter(page, receipt, **changes):
    made = receipt.transfer
    typed = {
        "number": receipts.reference(receipt),
        "kind": made.kind,
        "player": made.player.username,
    }
    typed |= {"amount": f"{made.amount / 100:.2f}", "cashier": "cashier"}
    return pages.send(page(), "receipt", **typed | changes)


def withdraw(name, amount):
    return cashier.withdraw(user("cashier"), user(name), amount, key())


def refusal_of(action, *args):
    with pytest.raises(Refusal) as refused:
        action(*args)
    return refused.value.code


def test_every_operators_player_ends_as_if_the_lost_time_had_not_been(
    acme, back_up, page, sound, monkeypatch
):
    def die(*_):
        raise OperationalError

    scene, other = Scene(), Scene()
    left, stayed, owed, cut_short = guests = [acme.launch(f"u-{n}", f"Guest{n}") for n in range(4)]
    for guest in (left, stayed, owed):
        guest.sit(scene)
    owed.leave(scene)
    with monkeypatch.context() as patch:
        patch.setattr(books, "post", die)
        assert cut_short.sit(other, key="cut-short").status_code == 503
    restored = back_up()

    left.top_up(scene, 700)
    left.leave(scene)
    stayed.top_up(scene, 900)
    assert cut_short.sit(other, key="cut-short").status_code == 200
    cut_short.leave(other)
    guests.append(newcomer := acme.launch("=new", "Newcomer"))
    newcomer.sit(other, 5_000)
    acme.catch_up()

    with restored:
        call_command("finish_restore")
        before = dict(acme.wallet.balances)
        acme.catch_up()
        assert (acme.wallet.balances, scene.stacks()) == (before, {})
        theirs = page().client.get(f"/admin/operators/{acme.id}/").text
        assert (theirs.count("until the restore is"), ">Retry<" in theirs) == (4, False)
        shown = upload(page, acme, record_of(acme))
        assert (
            "(Guest0) is credited $0.00. Restored seats $100.00, lost debits $7.00"
            in pages.words(shown)
        )
        assert acme.wallet.balances == before
        assert "Lost calls booked: 5" in confirm(page, acme).text
        acme.catch_up()
        assert [guest.funds for guest in guests] == [FUNDS] * 5
        assert acme.get("statement")["balance_close"] == 0
        assert (WalletCall.objects.pending().count(), Debt.objects.outstanding().count()) == (0, 0)
        assert "Lost: 0" in upload(page, acme, record_of(acme)).text
        sound()


def test_play_after_the_restore_is_paid_at_once_and_an_overlooked_call_can_follow(
    acme, back_up, page, sound
):
    scene = Scene()
    (ada := acme.launch()).sit(scene)
    restored, short_record = back_up(), record_of(acme)
    ada.leave(scene)
    acme.catch_up()
    with restored:
        call_command("finish_restore")
        (bo := acme.launch("u-2", "Bo")).sit(scene)
        bo.leave(scene)
        acme.catch_up()
        assert (ada.funds, bo.funds) == (FUNDS, FUNDS)
        upload(page, acme, short_record)
        confirm(page, acme)
        acme.catch_up()
        assert ada.funds == FUNDS + 10_000
        upload(page, acme, record_of(acme))
        confirm(page, acme)
        acme.catch_up()
        assert ada.funds == FUNDS
        sound()


def test_a_record_that_disagrees_with_the_books_is_refused(acme, page):
    acme.launch().sit(Scene())
    call_command("finish_restore")
    shown = upload(page, acme, record_of(acme).replace(",10000", ",100"))
    assert "as a debit of 10000 for u-1" in pages.words(shown)
    shown = upload(page, acme, f"{record_of(acme)}\n{UID},credit,U1,10000")
    assert "It credits U1, who has no account" in pages.words(shown)


@pytest.mark.parametrize(
    "text",
    [
        f"id,type,player,amount\n{UID},credit,u-1,500",
        f'\ufeffCalls\r\nAmount;Player; Type ;ID;Note\r\n500;"u-1";CREDIT;{UID.upper()};a,b',
        f"id\ttype\tplayer\tamount\tcurrency\n{UID}\tcredit\tu-1\t500\tusd\n" + f"{UID}\tbalance\n",
        f"id,type,player,amount,status\n{UID},credit,u-1,500,accepted\n{UID},debit,u-1,9,refused",
        f"id,type,player,amount\n{UID},credit,u-1,500\n{UID},credit,u-1,500\n",
    ],
)
def test_a_record_is_read_as_it_was_saved(text):
    assert wallet_calls.read_record(text.encode()) == [(UID, "credit", "u-1", 500)]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (f"{UID},credit,u-1,5.00", "line 2, amount must be in whole minor units"),
        (f"{UID},credit,u-1,1,000", "Line 2 has more cells"),
        (f"{UID},debit,u-1,-500", "line 2, amount"),
        (f"{UID},win,u-1,500", "type must be debit, credit or rollback"),
        ("w-17,credit,u-1,500", "id must be the id that the house sent"),
        (f"{UID},credit,,500", "line 2, player"),
        (f"{UID},credit,u-1,500\n{UID},credit,u-1,600", "Line 3 repeats"),
    ],
)
def test_a_record_that_could_be_misread_is_refused_with_its_line(rows, cause):
    with pytest.raises(Refusal, match=cause):
        wallet_calls.read_record(f"id,type,player,amount\n{rows}".encode())


def test_no_withdrawal_is_paid_twice_and_no_deposit_is_lost(either_database, back_up, page, sound):
    request = withdrawals.ask(user("player1"), 30_000, key())
    scene = Scene(players=["player3"], stack=FUNDS, max_buy_in=FUNDS)
    restored = back_up()
    paid = receipts.outcome(withdrawals.pay(user("cashier"), request.pk))
    scene.leave("player3")
    lost = [paid, cast.deposit("player2", 50_000), withdraw("player2", 120_000)]
    lost.append(withdraw("player3", FUNDS))
    ends = {name: wallet(name) for name in cast.PLAYERS}
    drawer = shifts.expected(shifts.current(user("cashier")))

    with restored:
        call_command("finish_restore")
        assert refusal_of(withdraw, "player2", 1) == "not_reconciled"
        assert refusal_of(withdrawals.pay, user("cashier"), request.pk) == "not_reconciled"
        assert "already in the books" in enter(page, paid, number=1).text
        assert "No player is named ghost" in enter(page, paid, player="ghost").text
        enter(page, paid, amount="3.00")
        assert "other details" in enter(page, paid).text
        assert f"not entered: {lost[1].sequence}, {lost[2].sequence}." in enter(page, lost[3]).text
        page().client.post(
            "/admin/backups/", {"do": "remove", "receipt": "4: withdrawal of $9.00 for player1"}
        )
        assert "other details" in enter(page, paid).text
        page().client.post(
            "/admin/backups/", {"do": "remove", "receipt": "4: withdrawal of $3.00 for player1"}
        )
        for receipt in lost:
            enter(page, receipt)
        assert "Receipts booked: 4" in confirm(page).text

        assert {name: wallet(name) for name in cast.PLAYERS} == ends
        assert shifts.expected(shifts.current(user("cashier"))) == drawer
        assert withdrawals.find(request.pk).status == "paid"
        assert refusal_of(withdrawals.pay, user("manager"), request.pk) == "already_decided"
        assert "already in the books" in enter(page, paid).text
        assert withdraw("player2", 1).transfer.amount == 1
        assert not Alert.objects.filter(resolved_at=None)
        sound()


def test_winnings_that_were_paid_out_in_the_lost_time_are_a_debt_that_comes_first(
    sqlite, back_up, page, sound, clock
):
    restored = back_up()
    paid = withdraw("player1", FUNDS)
    with restored:
        call_command("finish_restore")
        holds.place(user("supervisor"), user("player1"), "Under review")
        clock.jump(10)
        enter(page, paid, amount="1,200.00")
        confirm(page)
        clock.jump(10)
        assert (wallet("player1"), user("player1").debts.total()) == (0, 20_000)
        assert holds.lift(user("supervisor"), user("player1"), "Done").reason == "Under review"
        cast.deposit("player1", 5_000)
        assert refusal_of(withdraw, "player1", 5_000) == "debt_first"
        sound()


def test_what_is_booked_stands_out_on_the_close_and_none_is_after_a_week(
    sqlite, back_up, page, clock
):
    restored, lost = back_up(), cast.deposit("player1", 7)
    with restored:
        call_command("finish_restore")
        enter(page, lost)
        confirm(page)
        today = Period(*[calendar().day_of(clock.now)] * 2)
        shown = [row["what"] for row in notices.stand_out(Span(today.start, today.end))]
        assert (
            "supervisor reconciled the cage, and booked: 4: deposit of $0.07 for player1." in shown
        )
        clock.jump(7 * 24 * 3600)
        assert "Enter the receipt" not in page().text


def test_receipts_with_one_number_from_two_lost_times_are_each_booked_once(
    sqlite,
    back_up,
    page,
    export,  # noqa: F811
):
    copies, first = (back_up(), back_up()), cast.deposit("player1", 700)
    with copies[0]:
        call_command("finish_restore")
        second, unreconciled = cast.deposit("player1", 700), back_up()
        enter(page, first)
        confirm(page)
        pack = export()
    assert first.sequence == second.sequence
    for copy in (copies[1], unreconciled):
        with copy:
            call_command("finish_restore", "--pack", pack)
            for receipt in (first, second):
                enter(page, receipt)
            confirm(page)
            assert wallet("player1") == FUNDS + 1_400


def test_a_pack_that_is_found_later_voids_no_round(sqlite, export):  # noqa: F811
    call_command("finish_restore")
    (scene := Scene("baseball", cast.PLAYERS)).act("deal")
    call_command("finish_restore", "--pack", export())
    assert scene.round["status"] == "live"


def test_only_a_supervisor_reconciles(sqlite, page):
    call_command("finish_restore")
    shown, cage = page("auditor"), Reconciliation.objects.get()
    assert "No withdrawal is paid" in shown.text
    assert shown.client.post("/admin/backups/", {"do": f"confirm{cage.pk}"}).status_code == 403


@pytest.mark.parametrize("by", ["command", "page"])
def test_a_newer_pack_puts_back_what_protects_players(sqlite, back_up, page, export, by):  # noqa: F811
    scene = Scene(players=["player1"])
    limits.set_limit(user("player2"), "deposit", "day", 90_000)
    restored = back_up()
    exclusions.stay_away(user("player1"), 365, exclude=True)
    limits.set_limit(user("player2"), "deposit", "day", 100)
    exclusions.stay_away(user(cast.new_player("newcomer", 700)), 7, exclude=False)
    holds.place(user("supervisor2"), user("player3"), "Under review")
    until, pack = user("player1").excluded_until, export()

    def take():
        zipped = Path(shutil.make_archive(pack, "zip", pack)).read_bytes()
        return pages.words(pages.send(page(), "pack", pack=SimpleUploadedFile("p.zip", zipped)))

    with restored:
        call_command("finish_restore", *(["--pack", pack] if by == "command" else []))
        if by == "page":
            assert "exclusions: 2, limits: 1, holds: 1, receipts: 1). Opened again" in take()
        assert (user("player1").excluded_until, scene.stacks()) == (until, {})
        assert refusal_of(scene.sit, "player1") == "excluded"
        assert refusal_of(cast.deposit, "player2", 101) == "deposit_limit"
        assert holds.on(user("player3")).reason == "Under review"
        assert refusal_of(cast.deposit, "newcomer", 1) == "on_break"

        holds.lift(user("supervisor"), user("player3"), "Cleared")
        assert "exclusions: 0, limits: 0, holds: 0, receipts: 0" in take()
        confirm(page)
        assert (wallet("newcomer"), refusal_of(scene.sit, "newcomer")) == (700, "on_break")


def test_a_pack_that_another_key_signed_gives_nothing(sqlite, export, settings):  # noqa: F811
    ours, settings.CASINO_SIGNING_KEY = settings.CASINO_SIGNING_KEY, "77" * 32
    forged, settings.CASINO_SIGNING_KEY = export(), ours
    with pytest.raises(CommandError, match="signature"):
        call_command("finish_restore", "--pack", forged)
    assert not Reconciliation.objects.exists()


def test_the_close_shows_a_receipts_series_after_a_restore(sqlite, signed_in):
    call_command("finish_restore")
    receipt = cashier.deposit(user("cashier"), user("player1"), 150_000, key())
    close = signed_in("auditor").get(f"/admin/close/?day={calendar().day_of(receipt.at)}")
    assert f">{receipt.sequence}/{Restore.objects.get().at:%Y%m%d-%H%M%S}<" in close.text


def test_the_upgrade_copies_restores_and_booked_receipts_from_the_log(sqlite, back_up, page):
    restored = back_up()
    receipt = withdraw("player1", 500)
    with restored:
        call_command("finish_restore")
        enter(page, receipt)
        confirm(page)
        restored_at = Restore.objects.get().at
        with guards_lifted():
            Restore.objects.all().delete()
        Reconciliation.objects.update(booked=[])
        import_module("ledger.migrations.0012_fill_new_columns").copy_restores(apps, None)
        assert Restore.objects.get().at == restored_at
        assert f"Booked: {receipt.sequence}: withdrawal of $5.00 for player1." in page().text
