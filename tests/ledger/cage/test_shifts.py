"""Drawers: floats, blind counts, variances, fills and drops."""

import pytest
from django.db import IntegrityError

from games.audit.seals import verify_house
from ledger.books import accounts
from ledger.cage.drawers import shifts
from ledger.cage.payments import cashier
from ledger.models import Alert, LogLine, Shift
from ledger.users.staff import create_staff
from tests.support.cast import PASSWORD, key, user
from tests.support.pages import agree, rows, send, words


def code(response):
    return response.json()["error"]["code"]


@pytest.fixture
def till(sqlite):
    """A cashier who has had no shift."""
    return create_staff(None, "till", PASSWORD, ["cashier"])


def test_a_count_is_blind_and_its_variance_needs_a_note_and_a_second_person(till, api, signed_in):
    player = f"players/{user('player1').pk}"
    shift = api("till", "POST shifts/", {"opening_float": 50_000}).json()
    path = f"shifts/{shift['id']}"
    assert api("till", "POST shifts/", {"opening_float": 50_000}).json() == shift
    assert code(api("till", "POST shifts/", {"opening_float": 1})) == "shift_open"
    paid = api("till", f"POST {player}/deposits/", {"amount": 12_345}, key()).json()
    assert (paid["method"], paid["payment_reference"], paid["shift"]) == ("cash", "", shift["id"])
    by_card = {"amount": 7_000, "method": "card", "reference": "slip 9"}
    first = api("till", f"POST {player}/deposits/", by_card, "card").json()
    assert api("till", f"POST {player}/deposits/", by_card, "card").json() == first
    for change in ({"method": "cash"}, {"reference": "slip 8"}):
        assert (
            code(api("till", f"POST {player}/deposits/", by_card | change, "card")) == "key_reused"
        )
    api("till", f"POST {player}/withdrawals/", {"amount": 2_000}, key())

    def move(kind, amount):
        made = api(
            "till", "POST cash-movements/", {"kind": kind, "amount": amount}, kind + str(amount)
        )
        return f"POST cash-movements/{made.json()['id']}/decision/"

    fill, drop, too_much = move("fill", 1_100), move("drop", 20_000), move("drop", 9_000_000)
    assert move("fill", 1_100) == fill
    assert code(api("till", fill, {"approve": True})) == "own_request"
    assert code(api("till", f"POST {path}/count/", {"counted": 1})) == "movement_pending"
    api("cashier", fill, {"approve": True})
    api("supervisor", drop, {"approve": True})
    assert api("till", too_much, {"approve": False}).json()["status"] == "rejected"
    assert code(api("supervisor", too_much, {"approve": True})) == "already_decided"

    pages = ["drawer/", f"{path}/", "shifts/", "shifts/download/", "receipts/", "withdrawals/"]
    for reader in ("till", "manager"):
        client = signed_in(reader)
        seen = [client.get(f"/admin/{page}") for page in pages]
        seen += [api(reader, f"GET {line}/") for line in ("shifts", path, "cash-movements")]
        for answer in seen:
            assert answer.status_code == 200
            assert not any(sum_ in answer.getvalue() for sum_ in (b"414.45", b": 41445", b":41445"))
    assert api("cashier", f"GET {path}/").status_code == 404
    assert api("cashier", f"POST {path}/count/", {"counted": 1}).status_code == 404

    counted = api("manager", f"POST {path}/count/", {"counted": 41_000}).json()
    assert (counted["expected"], counted["variance"], counted["status"]) == (
        41_445,
        -445,
        "counted",
    )
    assert code(api("till", f"POST {path}/count/", {"counted": 41_445})) == "already_counted"
    assert code(api("supervisor", f"POST {path}/approval/")) == "reason_needed"
    api("till", f"PUT {path}/note/", {"note": "Wrong change"})
    assert code(api("manager", f"POST {path}/approval/")) == "own_request"
    for _ in range(2):
        assert api("supervisor", f"POST {path}/approval/").json()["status"] == "closed"
    assert accounts.balance(accounts.VARIANCE) == -445
    assert accounts.balance(accounts.drawer(till.pk)) == 445
    with pytest.raises(IntegrityError):
        Shift.objects.filter(pk=shift["id"]).update(counted=41_445)

    # The next payment starts a shift from that count, and no receipt number is missing.
    following = api("till", f"POST {player}/deposits/", {"amount": 5}, key()).json()
    assert following["receipt"] == first["receipt"] + 2
    assert shifts.count(till, following["shift"], 41_005).status == "closed"
    logged = LogLine.objects.filter(subject=f"shift:{shift['id']}")
    assert {"open_shift", "confirm_fill", "reject_drop", "count_shift", "approve_variance"} < set(
        logged.values_list("action", flat=True)
    )
    assert "Variance: -$4.45" in words(signed_in("auditor").get("/admin/log/")).replace("−", "-")
    assert not Alert.objects.exists()
    verify_house()


def test_cash_that_goes_between_shifts_needs_a_witness_and_a_recount_carries_on(till, signed_in):
    supervisor, boss = user("supervisor"), signed_in("supervisor")
    page = send(signed_in("till").get("/admin/drawer/"), "open", opening_float="100")
    page = agree(send(page, "count", counted="1000"))
    assert "Variance+$900.00" in words(page)
    mistyped = till.shifts.get()
    send(page, "explain", note="A slip of the finger")
    cashier.deposit(till, user("player1"), 500, key())
    assert "A slip of the finger" in words(boss.get("/admin/queue/"))
    page = agree(send(boss.get(f"/admin/shifts/{mistyped.pk}/"), "approve", recounted="100"))
    assert "recounted $100.00" in words(page)
    assert till.shifts.get(pk=mistyped.pk).transfer is None
    assert shifts.count(till, shifts.current(till).pk, 10_500).variance == 0

    short = shifts.open_drawer(till, 500)
    assert shifts.count(till, short.pk, 500).status == "closed"
    own = signed_in("till").post(
        "/admin/drawer/", {"do": "decide", "kind": "movement", "item": short.movements.get().pk}
    )
    assert "A second person must approve the rejection of the drop" in words(own)
    queue = boss.get("/admin/queue/")
    assert "drop of $100.00 from the drawer of till" in words(queue)
    agree(send(queue, "movement"))
    assert "left with $105.00, and opened with $5.00" in Alert.objects.get(kind="cash").message
    assert short.movements.get().decided_by == supervisor
    assert [row[1] for row in rows(signed_in("till").get("/admin/shifts/"))] == ["till"] * 3
