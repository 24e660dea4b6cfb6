from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from ledger.cage.corrections import adjustments
from ledger.controls import approvals
from ledger.models import Adjustment, LogLine, User
from ledger.users import exclusions
from tests.support.cast import FUNDS, PASSWORD, Scene, deposit, key, user, wallet
from tests.support.pages import agree, send, words

pytestmark = pytest.mark.usefixtures("sqlite")


@pytest.fixture
def desk(signed_in):
    cashier = signed_in("cashier")
    return lambda: cashier.get(f"/admin/players/{user('player1').pk}/")


@pytest.mark.parametrize(
    ("do", "sign", "told"),
    [
        ("deposit", 1, "went through: the deposit of $10.00 for player1, as receipt 4"),
        ("withdraw", -1, "through: the withdrawal of $10.00 for player1, as receipt 4"),
        ("adjust", 1, "went through: the adjustment of +$10.00 for player1 is posted"),
    ],
)
def test_a_changed_form_says_that_the_first_went_through_and_can_be_sent(desk, do, sign, told):
    page = desk()
    send(page, do, amount="10", reason="r")  # Whose answer never came.
    refused = send(page, do, amount="20", reason="r")
    assert (told in words(refused), wallet("player1")) == (True, FUNDS + sign * 1000)
    send(refused, do)
    assert wallet("player1") == FUNDS + sign * 3000


def test_an_unchanged_form_says_that_it_was_not_made_twice(desk):
    page = desk()
    told = ["not made twice" in words(send(page, "deposit", amount="10")) for _ in range(2)]
    assert (told, wallet("player1")) == ([False, True], FUNDS + 1000)


def test_a_pending_adjustment_is_shown_and_queries_its_twin_and_a_withdrawal(desk):
    opened_before = desk()
    asked = adjustments.ask(user("manager"), user("player1"), -90_000, "Overpaid", key())
    assert "An adjustment of −$900.00 is pending" in words(desk())

    twin = send(opened_before, "adjust", sign="-1", amount="900", reason="Overpaid")
    assert "Another, of −$900.00, is pending." in words(twin)
    paying = send(opened_before, "withdraw", amount="400")
    assert "$600.00 in the wallet, which does not cover" in words(paying)
    assert (Adjustment.objects.count(), wallet("player1")) == (1, FUNDS)

    approvals.decide(Adjustment, user("supervisor"), asked.pk, approve=True)
    changed = agree(twin)
    assert "Another, of −$900.00, is posted." in words(changed)
    assert "You sent the adjustment of −$900.00 for player1" in words(agree(changed))


def test_a_players_page_has_their_chips_break_and_lock_out(desk, api):
    scene = Scene("as-nas", ["player1", "player2"])
    scene.act("deal")
    exclusions.stay_away(user("player1"), 7, exclude=False)
    for _ in range(5):
        Client().post("/sign-in/", {"username": "Player1", "password": "wrong"})
    page, ends = desk(), timezone.localtime(user("player1").break_until)
    wanted = (
        "On tables $100.00",
        "$100.00 at Test",
        "Locked out",
        f"{ends:%b %Y, %H:%M} UTC",
    )
    assert [text for text in wanted if text not in words(page)] == []
    told = api("auditor", f"GET players/{user('player1').pk}/").json()
    assert (told["on_tables"], bool(told["locked_until"])) == (10_000, True)

    assert "Locked out" not in words(send(page, "unlock", reason="Seen in person"))
    assert LogLine.objects.latest("pk").before == {"locked_out": True}
    proof = {"username": "player1", "password": PASSWORD}
    assert Client().post("/sign-in/", proof).status_code == 302


def test_a_suspension_that_a_colleague_made_first_is_said_to_be_so(signed_in):
    address = f"/admin/players/{user('player1').pk}/"
    first, second = (signed_in(name).get(address) for name in ("supervisor", "supervisor2"))
    assert "You suspended player1" in words(send(first, "suspend", reason="r"))
    assert "supervisor had already suspended player1" in words(send(second, "suspend", reason="r"))


def test_opening_an_account_again_with_its_key_gives_the_same_answer(api, signed_in):
    first, again = (api("cashier", "POST players/", {"name": "Zoë"}, "k") for _ in range(2))
    assert (again.status_code, again.json()) == (201, first.json())
    assert User.objects.get(pk=first.json()["id"]).check_password(first.json()["password"])
    for who, other in (("cashier", "other"), ("cashier", None), ("manager", "k")):
        assert api(who, "POST players/", {"name": "Zoë"}, other).status_code == 409
    another = api("cashier", "POST players/", {"name": "Ann"}, "k").json()
    assert another["password"] != first.json()["password"]

    page = signed_in("cashier").get("/admin/players/new/")
    assert len({send(page, "name", name="Bea").context["password"] for _ in range(2)}) == 1


def test_a_player_is_told_only_their_own_correction_and_never_a_staff_note(api, signed_in):
    round_id = Scene(players=["player1", "player2"]).play()["id"]
    body = {"amount": 500, "reason": "Misdeal", "note": "Suspect collusion", "round": round_id}
    api("cashier", f"POST players/{user('player1').pk}/adjustments/", body, key())

    def told(name, *more):
        paths = f"/rounds/{round_id}/", f"/api/v1/rounds/{round_id}/", *more
        text = "".join(signed_in(name).get(path).getvalue().decode() for path in paths)
        return "Misdeal" in text, "collusion" in text

    own = "/account/statement/", "/api/v1/me/statement/", "/api/v1/me/statement.csv"
    assert (told("player1", *own), told("player2", *own)) == ((True, False), (False, False))
    assert (told("dealer"), told("cashier"), told("auditor")) == (
        (False, False),
        *[(True, True)] * 2,
    )
    assert "Note: Suspect collusion" in words(signed_in("auditor").get("/admin/log/?q=collusion"))


def test_receipts_and_statements_name_the_house_the_player_the_zone_and_the_day(
    signed_in, settings, clock
):
    settings.CASINO_NAME, settings.TIME_ZONE = "The Green Room", "Asia/Tokyo"
    settings.CASINO_DAY_START_HOUR = 6
    clock.now = (timezone.localtime() + timedelta(days=2)).replace(hour=3)
    eve = clock.now - timedelta(days=1)
    for _ in range(30):
        deposit("player1", 100)
    cashier, whose = signed_in("cashier"), f"/admin/players/{user('player1').pk}/statement/"
    receipt = words(cashier.get("/admin/receipts/4/"))
    assert f"JST Gaming day{eve:%-d %b %Y}" in receipt
    pages = cashier.get(f"{whose}?print=1"), signed_in("player1").get("/account/statement/?print=1")
    for text in (receipt, *map(words, pages)):
        assert all(name in text for name in ("The Green Room", "player1", "Print"))
    for page in pages:
        assert words(page).count(f"JST (gaming day {eve:%-d %b}) Deposit") == 30
