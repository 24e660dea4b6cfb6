import pytest

from games import tasks
from games.models import Round, Table
from ledger.models import Alert, User
from ledger.users import staff
from tests.support.cast import Scene, user
from tests.support.pages import agree, send, words

pytestmark = pytest.mark.usefixtures("sqlite")


def page_of(client, name):
    return client.get(f"/admin/staff/{user(name).pk}/")


def test_a_stale_form_saves_only_what_was_changed_and_shows_a_conflict(signed_in):
    stale = page_of(signed_in("manager"), "dealer")
    send(page_of(signed_in("supervisor"), "dealer"), "standing", is_active=[], reason="Left")
    send(stale, "standing", roles=["dealer", "cashier"], reason="Trained")
    assert (user("dealer").is_active, user("dealer").roles) == (False, {"dealer", "cashier"})

    refused = send(stale, "standing", roles=["auditor"], reason="Moved")
    assert "from “Dealer” to “Cashier, Dealer” while your form was open" in words(refused)
    assert "You gave “Auditor”" in words(refused)
    assert user("dealer").roles == {"dealer", "cashier"}
    send(refused, "standing")
    assert (user("dealer").is_active, user("dealer").roles) == (False, {"auditor"})
    assert "Reload the page" in words(send(stale, "standing", seen="forged", reason="r"))


def test_a_supervisor_adds_and_disables_dealers_and_no_other_role(signed_in):
    supervisor = signed_in("supervisor")
    listed = supervisor.get("/admin/staff/")
    assert [person.username for person in listed.context["staff"]] == ["dealer", "dealer2"]
    assert send(listed, "name", name="relief").context["made"].roles == {"dealer"}
    send(listed, "name", name="crony", roles=["dealer", "cashier"])
    assert not User.objects.filter(username="crony").exists()

    page = page_of(supervisor, "relief")
    send(page, "standing", roles=["supervisor"], is_active=[], reason="Left")
    assert (user("relief").is_active, user("relief").roles) == (False, {"dealer"})
    assert send(page, "standing", do="reset", reason="r").status_code == 403
    staff.change_staff(user("manager"), user("dealer2"), ["dealer", "cashier"], True, "Both")
    for name in ("cashier", "auditor", "supervisor", "supervisor2", "manager", "dealer2"):
        assert page_of(supervisor, name).status_code == 403


def test_a_disabled_dealers_tables_go_to_a_successor_or_ask_for_one(signed_in):
    scene, supervisor = Scene(players=["player1"], name="Jade"), signed_in("supervisor")
    successor = {"successor": user("dealer2").pk, "is_active": [], "reason": "Left"}
    send(page_of(supervisor, "dealer"), "standing", **successor)
    assert (scene.view()["dealer"], Alert.objects.count()) == ("dealer2", 0)

    asked = send(page_of(signed_in("manager"), "dealer2"), "standing", roles=[], reason="Moved")
    assert "Leave Jade with no successor to dealer2?" in words(asked)
    agree(asked)
    queue = supervisor.get("/admin/queue/")
    assert (scene.view()["dealer"], "Jade has no dealer" in words(queue)) == (None, True)
    assert "You gave Jade to supervisor2" in words(send(queue, "successor", dealer="supervisor2"))
    assert "supervisor2 now deals Jade" in words(send(queue, "successor", dealer="manager"))
    assert Alert.objects.get().resolved_at


def test_the_periodic_check_relieves_a_dealer_whom_an_earlier_release_disabled(clock):
    scene = Scene(players=["player1"], pace="auto")
    User.objects.filter(username="dealer").update(is_active=False)
    tasks.run_checks()
    clock.pass_(7)
    assert (Round.objects.get().dealer, Alert.objects.get().kind) == (None, "no_dealer")
    scene.finish()
    scene.act("close", by="supervisor")
    tasks.run_checks()
    assert Alert.objects.get().resolved_at
    scene.act("open", by="dealer2")
    assert Table.objects.get().dealer.username == "dealer2"


def test_enabling_again_revives_no_session_and_no_token(signed_in, api):
    browser, colleague = signed_in("dealer"), signed_in("dealer2")
    assert api("dealer", "GET me/").status_code == 200
    for active in (False, True):
        staff.change_staff(user("manager"), user("dealer"), ["dealer"], active, "r")
    assert (browser.get("/admin/").status_code, api("dealer", "GET me/").status_code) == (302, 401)
    assert colleague.get("/admin/").status_code == 200


def test_somebody_with_no_role_is_told_so_and_can_sign_out(signed_in):
    browser = signed_in("dealer")
    staff.change_staff(user("manager"), user("dealer"), [], True, "r")
    page = browser.get("/")
    assert (page.status_code, "has no role" in page.text) == (403, True)
    assert 'action="/sign-out/"' in page.text
    browser.post("/sign-out/")
    assert browser.get("/").url.startswith("/sign-in/")
