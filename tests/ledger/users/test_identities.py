"""The person behind an account."""

from datetime import date, timedelta
from importlib import import_module
from pathlib import Path

import pytest
from django.apps import apps
from django.contrib.sessions.models import Session
from django.db import IntegrityError, connection
from django.test import Client
from django.utils import timezone

from games.models import VoidRequest
from games.tables.players import buy_ins, seats
from games.tables.staff import voids
from ledger.cage.corrections import adjustments
from ledger.cage.payments import cashier
from ledger.controls import approvals, holds, persons, policy
from ledger.core.refusals import Refusal
from ledger.models import Adjustment, Alert, Exclusion, LimitChange, LogLine, Person, User
from ledger.users import exclusions, identities, limits
from ledger.users.identities import Details
from ledger.users.staff import create_staff
from tests.support.cast import PASSWORD, PLAYERS, Scene, deposit, key, new_player, user
from tests.support.operators import outcome
from tests.support.pages import agree, send, words

pytestmark = pytest.mark.usefixtures("sqlite")
SAMPLE = {
    "legal_name": "Sámple Test-Holder",
    "date_of_birth": "1980-02-29",
    "document": "XK4821937",
}


def choose(**controls):
    policy.change(None, controls, "Test")


def record(name, by="cashier", reason="", **changed):
    typed = SAMPLE | changed
    typed["date_of_birth"] = date.fromisoformat(typed["date_of_birth"])
    return identities.record(user(by), user(name), Details(**typed), reason)


def refusal_of(do, *args, **options):
    with pytest.raises(Refusal) as refused:
        do(*args, **options)
    return refused.value.code


def test_a_document_is_matched_as_typed_and_kept_nowhere(api, signed_in, settings):
    first = record("player1").person
    for typed in (
        "xk 482-19.37",
        "ＸＫ４８２１９３７",
        "XK۴۸۲۱۹۳۷",
        "\u0425\u041a4821937",
        "XK482I937\u200b",
    ):
        assert identities.document_digests(typed) == identities.document_digests(
            SAMPLE["document"]
        ), typed
    assert identities.document_digests("XK4821938") != identities.document_digests(
        SAMPLE["document"]
    )
    assert record("player2", legal_name="holder, TEST sample", document="OTHER-55").person == first

    path = f"players/{user('player1').pk}/identity/"
    shown = api("cashier", f"GET {path}").json()
    assert (shown["legal_name"], shown["documents_end_in"]) == (first.legal_name, ["1937", "R55"])
    assert not {"legal_name", "date_of_birth"} & api("auditor", f"GET {path}").json().keys()
    page = f"/admin/players/{user('player1').pk}/person/"
    assert "Test-Holder" in signed_in("supervisor").get(page).text
    for where in (page, "/admin/log/"):
        assert not any(part in signed_in("auditor").get(where).text for part in ("Holder", "1980"))
    assert refusal_of(record, "player1", "supervisor", "was xk-4821937") == "bad_document"
    for reason in ("Was Sample Test-Holder", "Born 1980-02-29", "Is now Other Name"):
        changed = {"legal_name": "Other Name", "date_of_birth": "1981-01-01"}
        assert refusal_of(record, "player1", "supervisor", reason, **changed) == "bad_reason"

    client = Client()
    client.post("/sign-in/", {"username": "cashier", "password": PASSWORD})
    Session.objects.all().delete()
    client.post(page, SAMPLE | {"do": "identity"})
    kept = [session.get_decoded() for session in Session.objects.all()]
    assert kept[0]["unsent"][0]["fields"] == {"do": ["identity"]}
    stored = Path(connection.settings_dict["NAME"]).parent.glob("casino.sqlite3*")
    assert not any(b"4821937" in each.read_bytes() for each in stored)


def test_policy_refuses_the_unknown_the_young_and_second_accounts(api):
    def put(name, **changed):
        return outcome(api("cashier", f"PUT players/{user(name).pk}/identity/", SAMPLE | changed))

    choose(identity_before_deposit=True, minimum_age=18, refuse_duplicates=True)
    assert refusal_of(deposit, "player1", 100) == "identity_needed"
    assert put("player1") == put("player1") == (200, None)
    deposit("player1", 100)
    assert put("player1", date_of_birth="1981-01-01") == (409, "identity_recorded")
    assert put("player1", reason="Mine") == (403, "forbidden")
    for bad in ({"document": "1-2"}, {"legal_name": "--"}, {"date_of_birth": "2999-01-01"}):
        assert put("player2", **bad)[0] == 400
    assert put("player2", legal_name="Other", date_of_birth="1990-01-01") == (409, "document_taken")
    assert put("player2", document="SECOND-1") == (409, "duplicate_person")
    assert refusal_of(deposit, "player2", 100) == "duplicate_person"
    assert record("player2", "supervisor", "Two people", document="THIRD-1", namesake=True).accepted
    deposit("player2", 100)

    today = timezone.localdate()
    adult = date(today.year - 18, today.month, min(today.day, 28))
    young = {"legal_name": "Young Sample", "document": "Y-00001"}
    assert put("player3", date_of_birth=str(adult + timedelta(4)), **young) == (403, "under_age")
    choose(identity_before_deposit=False)
    assert refusal_of(deposit, "player3", 100) == "under_age"
    assert put("player3", date_of_birth=str(adult), **young) == (200, None)
    deposit("player3", 100)
    assert Person.objects.count() == 3
    assert Alert.objects.filter(kind="identity").count() == 2


@pytest.mark.parametrize("refusing", [False, True])
def test_an_exclusion_holds_for_the_person_whichever_came_first(refusing, signed_in):
    def link(name):
        if refusing:
            assert refusal_of(record, name) == "duplicate_person"
        else:
            record(name)

    choose(refuse_duplicates=refusing)
    scene = Scene(players=["player1", "player3"])
    record("player1")
    exclusions.stay_away(user("player2"), 200, exclude=True)
    link("player2")
    assert user("player1").excluded_until == user("player2").excluded_until
    assert list(scene.stacks()) == ["player3"]
    link("player3")
    assert (scene.stacks(), refusal_of(deposit, "player3", 1)) == ({}, "excluded")

    page = signed_in("cashier").get(f"/admin/players/{user('player3').pk}/person/")
    asked = send(page, "exclude", days=exclusions.LONGEST_DAYS, reason="In person")
    assert "player1, player2, player3" in words(asked)
    assert "player3 is excluded for good" in words(agree(asked))
    exclusions.exclude_at_desk(user("cashier"), user("player1"), 183, "Shorter")
    assert user("player1").excluded_for_good
    history = Exclusion.objects.order_by("player", "pk").values_list("source", flat=True)
    assert list(history) == ["person", "person", "player", "person", "person", "desk"]
    with pytest.raises(IntegrityError):
        Exclusion.objects.update(until=timezone.now())


def test_notes_and_the_history_of_limits_are_kept(api, signed_in, clock):
    pk = user("player1").pk
    for _ in range(2):
        assert (
            api("cashier", f"POST players/{pk}/notes/", {"text": "<b>Upset</b>"}).status_code == 201
        )
    assert len(api("auditor", f"GET players/{pk}/notes/").json()["results"]) == 1
    assert "&lt;b&gt;Upset" in signed_in("supervisor").get(f"/admin/players/{pk}/").text
    assert LogLine.objects.filter(action="add_note").count() == 1
    for amount in (500, 500, None):
        limits.set_limit(user("player1"), "loss", "day", amount)
    clock.jump(86_400)
    limits.confirm_limit(user("player1"), "loss", "day")
    assert list(LimitChange.objects.order_by("pk").values_list("amount", flat=True)) == [500, None]


def test_an_upgrade_starts_the_history_of_what_is_in_force(clock):
    later, earlier = (clock.now + timedelta(days) for days in (9, -9))
    User.objects.filter(username="player1").update(excluded_until=later, break_until=earlier)
    user("player2").limits.create(kind="loss", period="day", amount=5)
    import_module("ledger.migrations.0003_data").start_histories(apps, None)
    kept = Exclusion.objects.values_list("player__username", "kind", "at", "until", "source")
    assert list(kept) == [("player1", "exclusion", clock.now, later, "upgrade")]
    assert list(LimitChange.objects.values_list("amount", "at")) == [(5, clock.now)]


def test_staff_who_play_are_found_and_two_accounts_of_one_person_are_not_two_people(signed_in):
    record("player1")
    page = signed_in("manager").get(f"/admin/staff/{user('supervisor').pk}/")
    assert "The same person has player1" in words(agree(send(page, "identity", **SAMPLE)))
    assert "A member of staff has a player's account" in Alert.objects.get().message
    assert refusal_of(record, "dealer", "supervisor") == "forbidden"
    gift = adjustments.ask(user("cashier"), user("player1"), 90_000, "Gift", key())
    assert (
        refusal_of(approvals.decide, Adjustment, user("supervisor"), gift.pk, True) == "own_request"
    )
    record("supervisor2", "manager")
    assert not persons.are_different(user("supervisor").pk, user("supervisor2").pk)
    new_player("second")
    choose(refuse_duplicates=True)
    assert refusal_of(deposit, "player1", 1) == "duplicate_person"


def test_an_account_and_its_maker_are_one_person_until_another_confirms_it(signed_in):
    manager = user("manager")
    one, two = (create_staff(manager, name, PASSWORD, ["supervisor"]) for name in ("one", "two"))
    User.objects.update(must_change_password=False)
    assert persons.are_different(manager.pk, one.pk)
    choose(maker_is_same_person=True)
    asked = adjustments.ask(manager, user("player1"), 90_000, "Gift", key())
    assert refusal_of(approvals.decide, Adjustment, one, asked.pk, True) == "own_request"
    scene = Scene(players=["player1"])
    scene.act("deal")
    puppet = create_staff(two, "puppet", PASSWORD, ["dealer"])
    void = voids.ask(puppet, scene.round["id"], "Losing")
    for approver in (two, one, manager):
        assert refusal_of(approvals.decide, VoidRequest, approver, void.pk, True) == "own_request"
        assert refusal_of(persons.confirm, approver, one, "Trust me") == "own_request"
    assert "Confirm one" not in signed_in("two").get("/admin/staff/").text

    page = signed_in("supervisor").get("/admin/staff/")
    assert "You confirmed one" in words(send(page, "confirm", reason="Met them"))
    assert approvals.decide(Adjustment, one, asked.pk, True).status == "posted"
    send(signed_in("manager").get(f"/admin/staff/{one.pk}/"), "reset", reason="Lost")
    assert not persons.are_different(manager.pk, one.pk)


def test_whom_the_policy_rules_out_is_stood_up_and_cannot_sit_again(api, signed_in):
    scene = Scene(players=PLAYERS)
    record("player1")
    young = {"date_of_birth": f"{timezone.localdate().year - 9}-01-01", "document": "Y-00001"}
    record("player3", **young)
    choose(minimum_age=18, refuse_duplicates=True)
    assert refusal_of(record, "player2") == "duplicate_person"
    assert list(scene.stacks()) == ["player1", "player3"]
    scene.leave("player3")
    record("dealer2", "manager")
    assert scene.stacks() == {}
    codes = [refusal_of(scene.sit, name) for name in PLAYERS]
    assert codes == ["duplicate_person", "duplicate_person", "under_age"]
    assert refusal_of(seats.join_waiting_list, scene.id, user("player3")) == "under_age"
    assert refusal_of(buy_ins.on_offer, scene.id, user("player3")) == "under_age"
    assert "This account may not play" in words(signed_in("player2").get("/", follow=True))
    cashier.withdraw(user("cashier"), user("player3"), 100, key())

    choose(minimum_age=None, refuse_duplicates=False, suspended_withdrawals_wait=True)
    scene.sit("player3")
    holds.suspend(user("supervisor"), user("player1"), "A cheat")
    assert cashier.withdraw(user("cashier"), user("player2"), 100, key()).causes == ["suspended"]
