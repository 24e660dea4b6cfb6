"""Two desks at once, on PostgreSQL."""

from datetime import date
from functools import partial

from ledger.controls import policy
from ledger.models import DataKey, Identity, Person, User
from ledger.users import exclusions, identities
from tests.support.cast import PLAYERS, at_once, user


def test_one_person_at_three_desks_gets_one_account_and_one_exclusion(postgres):
    policy.change(None, {"refuse_duplicates": True}, "Test")
    details = identities.Details("Sample Holder", date(1980, 1, 2), "XK4821937")
    at_once(
        *(partial(identities.record, user("cashier"), user(name), details) for name in PLAYERS),
        partial(exclusions.stay_away, user("player2"), 200, exclude=True),
    )
    assert (Person.objects.count(), DataKey.objects.count()) == (1, 1)
    assert sorted(Identity.objects.values_list("accepted", flat=True)) == [False, False, True]
    ends = User.objects.filter(username__in=PLAYERS).values_list("excluded_until", flat=True)
    assert set(ends) == {Person.objects.get().excluded_until} != {None}
