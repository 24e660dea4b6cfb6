"""What a manager can do about an operator's token that has leaked."""

from django.test import Client

from ledger.operators import setup
from tests.support.cast import Scene
from tests.support.pages import agree, send, words


def test_a_rotation_with_no_overlap_ends_all_that_the_token_obtained(acme, partner, signed_in):
    def obtain(operator, name):
        """Gives a function that says which of a token, a session, a launch and a link work."""
        guest, browser, scene = operator.launch(nickname=name), Client(), Scene()
        browser.get(guest.url)
        guest.sit(scene)
        scene.play()
        link = operator.feed("rounds")[0][-1]["replay"]
        unused = [operator.launch().url for _ in range(2)]

        def working():
            (late := Client()).get(unused.pop())
            answers = [guest.ask("GET me/wallet/"), Client().get(link)]
            answers += [each.get("/api/v1/me/wallet/") for each in (browser, late)]
            return [answer.status_code == 200 for answer in answers]

        return working

    def rotate(hours):
        page = signed_in("manager").get(f"/admin/operators/{acme.id}/")
        asked = send(page, "rotate", hours=hours, reason="Test")
        assert ("Its players are signed out" in words(asked)) == (hours == 0)
        _, acme.token, acme.wallet.secret = agree(asked).context["made"]

    ours, theirs, leaked = obtain(acme, "Ada"), obtain(partner("Rival"), "Rex"), acme.token
    rotate(24)
    assert ours() == [True] * 4
    rotate(0)
    assert (setup.holder(leaked), ours(), theirs()) == (None, [False] * 4, [True] * 4)
    assert obtain(acme, "Ada")() == [True] * 4
