"""Pages and forms that outlast their session."""

import pytest
from django.contrib.sessions.models import Session
from django.test import Client
from django_otp.oath import totp

from ledger.models import Authenticator
from tests.support.cast import FUNDS, PASSWORD, Scene, user, wallet

pytestmark = pytest.mark.usefixtures("sqlite")


class Browser(Client):
    def __init__(self, name):
        super().__init__(enforce_csrf_checks=True)
        self.get("/sign-in/")
        self.sign_in(name)
        self.first_token = self.token()

    def token(self):
        return self.cookies["csrftoken"].value

    def send(self, path, token=None, **form):
        return self.post(path, form | {"csrfmiddlewaretoken": token or self.token()}, follow=True)

    def sign_in(self, name, path="/sign-in/"):
        return self.send(path, username=name, password=PASSWORD)


def late(browser, path, **form):
    """Sends the form after the session has ended, and gives the address that this leads to."""
    Session.objects.all().delete()
    answer = browser.send(path, browser.first_token, **form)
    assert "That was not done" in answer.text
    assert "typed words" not in answer.text
    return answer.redirect_chain[-1][0]


def test_a_deposit_waits_for_the_code_is_shown_once_and_is_not_made():
    browser, page = Browser("cashier"), f"/admin/players/{user('player1').pk}/"
    device = Authenticator.objects.create(user=user("cashier"), name="authenticator")
    door = late(browser, page, do="deposit", amount="5", key="k", reason="typed words</script>")
    asked = browser.sign_in("cashier", door)
    assert "typed words" not in asked.text
    back = browser.send(asked.redirect_chain[-1][0], code=f"{totp(device.bin_key):06}")
    assert back.redirect_chain[-1][0] == page
    assert "That was not done" in back.text
    assert "typed words\\u003C/script" in back.text
    assert "typed words" not in browser.get(page).text
    assert wallet("player1") == FUNDS


def test_what_one_user_typed_is_never_shown_to_another():
    browser = Browser("player1")
    after = browser.sign_in("player2", late(browser, "/account/", do="token", name="typed words"))
    assert after.redirect_chain[-1][0] == "/"
    assert "typed words" not in browser.get("/account/").text + str(dict(browser.session))


def test_a_password_is_never_kept():
    browser, form = Browser("player1"), dict.fromkeys(("old", "password", "again"), "typed words")
    door = late(browser, "/account/password/", **form)
    assert "typed words" not in str(dict(browser.session))
    assert "That was not done" in browser.sign_in("player1", door).text


def test_a_form_from_another_site_is_not_kept():
    browser = Browser("player1")
    Session.objects.all().delete()
    refused = browser.send("/account/", "x" * 32, do="token", name="typed words")
    assert (refused.status_code, 'href="/account/">Open the page' in refused.text) == (403, True)
    assert "typed words" not in browser.sign_in("player1", "/sign-in/?next=/account/").text


def test_an_open_page_works_for_its_own_user_after_any_sign_in_and_for_nobody_else():
    browser, scene = Browser("player1"), Scene(players=["player1", "player2"])
    for name, status in (("player1", 200), ("player2", 403), ("player1", 200)):
        browser.send("/sign-out/")
        browser.sign_in(name)
        form = browser.send("/account/limits/", browser.first_token, do="remind", minutes=5)
        call = browser.post(
            f"/api/v1/tables/{scene.id}/sit-out/",
            {"out": True},
            "application/json",
            headers={"X-CSRFToken": browser.first_token},
        )
        assert (form.status_code, call.status_code) == (status, status)
    assert Browser("player1").first_token != browser.first_token
