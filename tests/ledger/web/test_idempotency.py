"""A key that comes again with other content is refused, and the first request is named."""

import pytest

from tests.support.cast import Scene, user

pytestmark = pytest.mark.usefixtures("sqlite")


@pytest.mark.parametrize(
    ("caller", "line", "more", "first"),
    [
        ("cashier", "players/{player}/deposits/", {}, "the deposit of $60.00 for player1"),
        ("cashier", "players/{player}/withdrawals/", {}, "the withdrawal of $60.00 for player1"),
        ("cashier", "players/{player}/adjustments/", {"reason": "r"}, "the adjustment of +$60.00"),
        ("cashier", "cash-movements/", {"kind": "fill"}, "the fill of $60.00"),
        ("player1", "me/withdrawals/", {}, "a withdrawal of $60.00"),
        ("player1", "tables/{table}/sit/", {}, "a transfer of $60.00"),
    ],
)
def test_a_reused_key_names_the_first_request(api, caller, line, more, first):
    line = "POST " + line.format(player=user("player1").pk, table=Scene().id)
    assert api(caller, line, {"amount": 6000, **more}, "k").status_code == 200
    refused = api(caller, line, {"amount": 7000, **more}, "k")
    assert (refused.status_code, refused.json()["error"]["code"]) == (409, "key_reused")
    assert f"went through: {first}" in refused.json()["error"]["message"]
