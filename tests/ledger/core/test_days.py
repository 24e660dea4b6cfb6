from datetime import date, timedelta

import pytest

from ledger.core.days import ONE_DAY, Calendar, Period
from ledger.core.refusals import Invalid


@pytest.mark.parametrize("hour", [0, 1, 2, 6])
@pytest.mark.parametrize(("around", "hours"), [(date(2026, 3, 8), 23), (date(2026, 11, 1), 25)])
def test_days_of_23_and_25_hours_join_and_hold_every_moment_once(hour, around, hours):
    days = Calendar("America/New_York", hour)
    starts = {day: days.start_of(day) for day in (around + n * ONE_DAY for n in (-1, 0, 1))}
    assert max(starts.values()) - min(starts.values()) == timedelta(hours=24 + hours)
    for quarter in range(4 * 48):
        moment = min(starts.values()) + quarter * timedelta(minutes=15)
        assert days.day_of(moment) == max(day for day, start in starts.items() if start <= moment)


@pytest.mark.parametrize("ends", [(date(2026, 2, 2), date(2026, 2, 1)), (None, date.max)])
def test_an_impossible_period_is_refused(ends):
    with pytest.raises(Invalid):
        Period(*ends)
