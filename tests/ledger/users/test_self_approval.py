"""A house's only supervisor approves their own requests with an authenticator code."""

import json
from importlib import import_module
from io import StringIO

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.test import Client
from django_otp import DEVICE_ID_SESSION_KEY
from django_otp.oath import totp

from games.audit.pack import format
from games.audit.seals import Seal
from games.tables.staff import voids
from ledger.books.chain import BooksFault
from ledger.cage.corrections import adjustments, corrections, debts
from ledger.cage.drawers import safe, shifts
from ledger.cage.payments import cashier, withdrawals
from ledger.controls import approvals, holds, persons, policy
from ledger.core.days import ONE_DAY
from ledger.models import Adjustment, Authenticator, Debt, House, Identity, LogLine, User
from ledger.users import sessions, staff
from tests.games.audit.conftest import export  # noqa: F401
from tests.games.audit.test_close import Desk
from tests.games.audit.test_pack import verify
from tests.games.audit.test_registers import forge
from tests.games.cards.test_real_cards import Studio
from tests.support.cast import FUNDS, PASSWORD, PLAYERS, Scene, key, user, wallet
from tests.support.pages import agree, form_on, send, words
from tests.support.tampering import guards_lifted

YES = {"approve": True}


def casino(*words):
    call_command(*words, stdout=(printed := StringIO()))
    return printed.getvalue()


def marks():
    lines = LogLine.objects.filter(action="self_approve").order_by("pk")
    return [subject.partition(":")[0] for subject in lines.values_list("subject", flat=True)]


def outcome(response):
    return response.json()["error"]["code"] if response.status_code >= 400 else "done"


class Owner:
    """The manager, with an authenticator and a token."""

    def __init__(self):
        self.user = user("manager")
        self.device = Authenticator.objects.create(user=self.user, name="authenticator")
        self.token = sessions.issue_token(self.user, "test")[1]

    def code(self):
        """As if they had waited for the next one."""
        Authenticator.objects.update(last_t=-1)
        return f"{totp(self.device.bin_key):06}"

    def post(self, path, body=None, code="", method="POST"):
        headers = {"Authorization": f"Bearer {self.token}", "Authenticator-Code": code}
        sent = json.dumps(body or {}), "application/json"
        return Client(headers=headers).generic(method, f"/api/v1/{path}", *sent)

    def approves(self, path, body=None, method="POST"):
        before = marks()
        refused = self.post(path, body, method=method)
        assert "Authenticator-Code" in refused.json()["error"]["message"]
        assert marks() == before
        done = self.post(path, body, self.code(), method)
        assert (outcome(done), len(marks())) == ("done", len(before) + 1)
        return done.json()

    def asks(self, name="player1"):
        asked = adjustments.ask(self.user, user(name), 100_00, "A gift", key())
        return f"adjustments/{asked.pk}/decision/"

    def browser(self, signed_in):
        client = signed_in("manager")
        session = client.session
        session[DEVICE_ID_SESSION_KEY] = self.device.persistent_id
        session.save()
        return client


@pytest.fixture
def owner(sqlite):
    """The cast's house, as if its manager had always been its only supervisor."""
    with guards_lifted():
        LogLine.objects.filter(subject="supervisors").delete()
    House.objects.update(self_approval=House.SelfApproval.ALLOWED)
    for name in ("supervisor", "supervisor2"):
        user(name).groups.clear()
    policy.change(None, policy.recommended() | {"identity_before_deposit": False}, "A test")
    return Owner()


def test_the_only_supervisor_approves_every_kind_and_the_close_and_the_pack_say_so(
    owner,
    api,
    clock,
    export,  # noqa: F811
    signed_in,
):
    desk, me, player = Desk(api, clock), owner.user, user("player1")
    desk.count(3 * FUNDS)
    day = desk.next_day()
    owner.approves(owner.asks(), YES)
    scene = Scene("as-nas", PLAYERS)
    void = voids.ask(me, scene.act("deal")["round"]["id"], "Misdeal")
    owner.approves(f"voids/{void.pk}/decision/", YES)
    clock.jump(1)
    lines = [corrections.Line(user("player2"), -2 * FUNDS)]
    correction = corrections.propose(me, "case:1", lines, "Cheated", key())
    owner.approves(f"corrections/{correction.pk}/decision/", YES)
    write_off = debts.ask_write_off(me, Debt.objects.get().pk, "Gone")
    owner.approves(f"write-offs/{write_off.pk}/decision/", YES)
    fill = safe.ask(me, "fill", 5_000_00, key())
    owner.approves(f"cash-movements/{fill.pk}/decision/", YES)
    cashier.deposit(me, player, 5_000_00, key())
    waiting = cashier.withdraw(me, player, 2_500_00, key())
    owner.approves(f"withdrawals/{waiting.pk}/decision/", YES)
    assert outcome(owner.post(f"withdrawals/{waiting.pk}/payment/")) == "done"
    asked = withdrawals.ask(player, 2_500_00, key())
    assert outcome(owner.post(f"withdrawals/{asked.pk}/decision/", YES)) == "done"
    owner.approves(f"withdrawals/{asked.pk}/payment/")
    shift = shifts.count(me, shifts.current(me).pk, 4_999_00, "A miscount")
    owner.approves(f"shifts/{shift.pk}/approval/")
    desk.next_day()
    close = owner.approves(f"closes/{day}/sign-off/", {"note": "Read"})
    clock.jump(1)

    kinds = "adjustment round correction write_off movement withdrawal withdrawal shift day"
    assert marks() == kinds.split()
    assert close["signed"]["self_approved"] is True
    shown = [row for row in close["figures"]["stands_out"] if row["kind"] == "Self-approved"]
    assert len(shown) == 8
    auditor = signed_in("auditor")
    assert "Self-approved: they had a drawer" in words(auditor.get(f"/admin/close/?day={day}"))
    assert "Self approve" in words(auditor.get("/admin/log/"))

    with guards_lifted():  # So that no seal catches a forgery first.
        Seal.objects.all().delete()
    pack, whole = export(day, day), export(day, day + ONE_DAY)
    assert "manager made 8 self-approvals" in verify(pack).noted[0]
    assert "manager made 9 self-approvals" in verify(whole).noted[0]

    def edit(subject, /, **cells):
        def change(rows):
            marked = (row for row in rows if row["action"] == "self_approve")
            next(row for row in marked if row["subject"].startswith(subject)).update(cells)

        return change

    def unmark(rows):
        rows[0]["figures"] = format.canonical(json.loads(rows[0]["figures"]) | {"self_approved": 0})

    ended = edit("adjustment", action="end_self_approval", subject="supervisors")
    for base, name, change, fault in (
        (pack, "staff-log.csv", edit("movement", subject="movement:99"), "had no second person"),
        (pack, "staff-log.csv", edit("shift", action="other"), "or no second person"),
        (whole, "staff-log.csv", edit("day", action="other"), "one of its cashiers"),
        (pack, format.CLOSES, unmark, "one of its cashiers"),
        (pack, "staff-log.csv", ended, "that had a second supervisor"),
    ):
        with pytest.raises(BooksFault, match=fault):
            verify(forge(base, name, change))


@pytest.fixture
def studio(sqlite, api):
    """Set up while the cast still has its supervisor."""
    return Studio(api)


def test_the_only_supervisor_replaces_a_card(studio, owner, export):  # noqa: F811
    studio.feed("Ks Qs Kd 8d")
    asked = studio.send("replace/", "manager", position=3, card="Ad", reason="Misread").json()
    owner.approves(f"replacements/{asked['id']}/decision/", YES)
    assert studio.hand("player2") == "Qs Ad"
    studio.move(studio.on_turn()[0], "fold")
    pack = export()
    assert "manager made 1 self-approval," in verify(pack).noted[0]

    def unmark(rows):
        next(row for row in rows if row["action"] == "self_approve")["action"] = "other"

    with pytest.raises(BooksFault, match="replaced with no second person"):
        verify(forge(pack, "staff-log.csv", unmark))


def test_the_only_supervisor_checks_a_deposit_that_they_took(owner):
    player = user("player1")
    cashier.deposit(owner.user, player, 3_000_00, key(), method="bank")
    lifting = {"held": False, "reason": "It came", "deposits_checked": 3_000_00}
    owner.approves(f"players/{player.pk}/hold/", lifting, "PUT")


def test_a_code_is_good_once_and_a_wrong_guess_delays_the_next(owner, clock):
    first, second, code = owner.asks(), owner.asks(), owner.code()
    for _ in range(2):  # A repeat whose answer was lost does not ask for another code.
        assert outcome(owner.post(first, YES, code)) == "done"
    assert outcome(owner.post(second, YES, code)) == "bad_code"
    assert outcome(owner.post(second, YES, owner.code())) == "bad_code"
    assert wallet("player1") == FUNDS + 100_00
    clock.jump(2)
    assert outcome(owner.post(second, YES, owner.code())) == "done"
    Authenticator.objects.all().delete()
    assert "need an authenticator" in owner.post(owner.asks(), YES, code).text


def test_the_console_asks_for_the_code(owner, signed_in, clock):
    owner.asks()
    queue = owner.browser(signed_in).get("/admin/queue/")
    assert 'name="approve"' in queue.text
    page = agree(send(queue, "adjustment", approve="1"))
    assert "for player1 yourself?" in words(page)
    page = send(page, "approval_code", approval_code="x9x9")
    assert ("That code is wrong" in page.text, "x9x9" in page.text) == (True, False)
    clock.jump(2)
    assert "You approved" in send(page, "approval_code", approval_code=owner.code()).text
    assert marks() == ["adjustment"]


def test_no_code_approves_money_of_the_supervisors_own_player_account(owner, api, clock):
    me, own, desk = owner.user, user("player1"), Desk(api, clock)
    void = voids.ask(me, Scene("as-nas", PLAYERS).act("deal")["round"]["id"], "Misdeal")
    taken = corrections.propose(me, "case:1", [corrections.Line(own, -1)], "Why", key())
    owner.approves(f"corrections/{taken.pk}/decision/", YES)
    cashier.deposit(me, own, 9_000_00, key())
    ready, waiting = (withdrawals.ask(own, 2_500_00, key()) for _ in range(2))
    withdrawals.decide(me, ready.pk, True)
    taken.debts.create(player=own, amount=1, at=taken.asked_at)
    given = corrections.propose(me, "case:2", [corrections.Line(own, 1)], "Why", key())
    write_off = debts.ask_write_off(me, Debt.objects.get().pk, "Gone")
    adjustment = owner.asks()
    desk.identify("player1")
    known = Identity.objects.get()
    known.pk, known.user = None, me
    known.save()
    for path, body in (
        (adjustment, YES),
        (f"voids/{void.pk}/decision/", YES),
        (f"corrections/{given.pk}/decision/", YES),
        (f"write-offs/{write_off.pk}/decision/", YES),
        (f"withdrawals/{waiting.pk}/decision/", YES),
        (f"withdrawals/{ready.pk}/payment/", {}),
    ):
        assert "are the same person" in owner.post(path, body, owner.code()).text, path
    assert marks() == ["correction"]


def test_a_cashier_whom_the_owner_adds_is_approved_with_a_code_until_confirmed(owner, signed_in):
    till = staff.create_staff(owner.user, "till", PASSWORD, ["cashier"])

    def asks():
        asked = adjustments.ask(till, user("player1"), 100_00, "A gift", key())
        return f"adjustments/{asked.pk}/decision/"

    owner.approves(asks(), YES)
    page = send(owner.browser(signed_in).get("/admin/staff/"), "confirm", reason="I met her")
    assert "You confirmed till" in send(page, "approval_code", approval_code=owner.code()).text
    assert outcome(owner.post(asks(), YES)) == "done"
    assert marks() == ["adjustment", "user"]


def test_a_second_supervisor_ends_it_and_only_the_command_line_brings_it_back(owner, signed_in):
    me, browser = owner.user, owner.browser(signed_in)
    deputy = staff.create_staff(me, "deputy", PASSWORD, ["supervisor"])
    till = staff.create_staff(me, "till", PASSWORD, ["cashier"])
    path = owner.asks()
    assert outcome(owner.post(path, YES, owner.code())) == "own_request"
    assert not any(may for _, _, may in persons.unconfirmed(deputy))
    page = send(browser.get("/admin/staff/"), "confirm", account=deputy.pk, reason="I met him")
    assert "You confirmed deputy" in send(page, "approval_code", approval_code=owner.code()).text
    assert approvals.decide(Adjustment, deputy, int(path.split("/")[1]), True).status == "posted"
    assert [(may, account) for account, _, may in persons.unconfirmed(me)] == [(False, till)]
    persons.confirm(deputy, till, "I met her")
    with pytest.raises(CommandError, match="There are: deputy, manager"):
        casino("allow_self_approval", "--reason", "Too soon")

    staff.change_staff(me, deputy, [], False, "Left")
    puppet = staff.create_staff(me, "puppet", PASSWORD, ["supervisor"])
    page = browser.post("/admin/staff/", {"do": "confirm", "account": puppet.pk, "reason": "Mine"})
    assert "Somebody else must confirm it" in page.text
    casino("confirm_staff", "puppet", "--reason", "The owner met him")
    assert persons.are_different(me.pk, puppet.pk)
    staff.change_staff(me, puppet, [], False, "Left")
    path = owner.asks()
    assert outcome(owner.post(path, YES, owner.code())) == "own_request"
    casino("allow_self_approval", "--reason", "Alone again")
    assert LogLine.objects.latest("pk").action == "allow_self_approval"
    owner.approves(path, YES)
    with persons.having_given_code(me):
        staff.change_staff(me, till, ["supervisor"], True, "Promoted")
    staff.change_staff(me, till, ["cashier"], True, "Demoted")
    assert not persons.may_self_approve(me)


@pytest.mark.parametrize("had_two", [True, False])
def test_an_upgrade_finds_a_past_second_supervisor_in_the_staff_log(owner, had_two):
    if not had_two:
        past = User.objects.filter(username__startswith="supervisor")
        with guards_lifted():
            LogLine.objects.filter(subject__in=[f"user:{each.pk}" for each in past]).delete()
    migration = import_module("ledger.migrations.0005_turn_on_controls")
    migration.note_a_second_supervisor(apps, None)
    import_module("ledger.migrations.0012_fill_new_columns").copy_account_facts(apps, None)
    assert persons.may_self_approve(owner.user) is not had_two


def test_a_session_cannot_reset_its_own_password_and_authenticator(owner, signed_in):
    browser, path = owner.browser(signed_in), f"/admin/staff/{owner.user.pk}/"
    assert "Reset both" not in browser.get(path).text
    browser.post(path, {"do": "reset", "reason": "Lost"})
    assert user("manager").check_password(PASSWORD)
    assert Authenticator.objects.get().pk == owner.device.pk


def test_the_only_supervisor_needs_a_code_to_gain_a_second_person(owner, signed_in):
    me, till = owner.user, user("cashier")
    owner.approves("policy/", {"maker_is_same_person": False, "reason": "Why not"}, "PATCH")
    for change in (
        lambda: staff.create_staff(me, "puppet", PASSWORD, ["supervisor"]),
        lambda: staff.reset_credentials(me, till, "Lost"),
        lambda: staff.change_staff(me, till, ["supervisor"], True, "Promoted"),
    ):
        with pytest.raises(persons.CodeNeeded):
            change()
    assert persons.may_self_approve(me)
    new = {"do": "main", "name": "deputy", "roles": "supervisor", "approval_code": owner.code()}
    owner.browser(signed_in).post("/admin/staff/", new)
    assert (user("deputy").roles, marks()) == ({"supervisor"}, ["user", "user"])


def test_the_only_supervisor_confirms_the_total_and_then_gives_a_code(owner, signed_in):
    cashier.deposit(owner.user, player := user("player1"), 2_001_00, key(), method="bank")
    browser, path = owner.browser(signed_in), f"/admin/players/{player.pk}/"
    asked = agree(send(browser.get(path), "unhold", reason="It came"))
    assert "Approve the deposits of $2,001.00" in words(asked)
    browser.post(path, form_on(asked, "approval_code") | {"approval_code": owner.code()})
    assert (holds.on(player), marks()) == (None, ["hold"])
