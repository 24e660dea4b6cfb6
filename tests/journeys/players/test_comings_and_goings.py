"""Leaving a table's page, and coming back after a session has ended."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from games.tables import history
from ledger.models import Alert
from tests.support.browser import PHONE, button, press, sign_in
from tests.support.cast import PASSWORD, Scene, user


def sign_in_again(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    page.wait_for_url(lambda address: "sign-in" not in address)


@pytest.mark.slow
def test_a_player_is_warned_on_the_way_out_and_told_of_their_turn_elsewhere(visit):
    poker = Scene("as-nas", ["player1", "player2"], name="Saffron")
    other = Scene(players=["player1"], name="Jade", bet_seconds=300)
    page = visit("player1", PHONE)
    page.goto(f"/tables/{poker.id}/")
    other.act("deal")
    expect(page.locator("#news")).to_have_text("Jade $100.00 Your turn")
    with page.context.new_page() as tab:
        tab.goto("/sign-in/")
        sign_in_again(tab, "player1")
    for choice in ("Stay at the table", "Sit out and keep"):
        page.get_by_role("link", name="Back to the lobby").click()
        expect(page.get_by_role("dialog")).to_contain_text("you go on paying antes")
        press(page, choice)
    expect(page.locator("#on-tables")).to_have_text("$200.00")
    expect(page.locator("#news")).to_contain_text("Saffron $100.00 Sitting out")
    press(page, "Sign out")
    press(page, "Leave and sign out")
    expect(button(page, "Sign in")).to_be_visible()
    assert (list(poker.stacks()), other.stacks()) == (["player2"], {})


@pytest.mark.slow
def test_a_form_that_comes_too_late_is_given_back_as_it_was_typed(visit):
    def too_late(page, name, press_it):
        Session.objects.all().delete()
        press_it()
        expect(page.get_by_role("alert")).to_contain_text("That was not done")
        sign_in_again(page, name)
        expect(page.locator("#unsent")).to_contain_text("That was not done")

    page = visit("player1", PHONE)
    page.goto("/account/limits/")
    page.locator("#exclude-days").select_option("365")
    page.get_by_label("I understand").check()
    too_late(page, "player1", lambda: press(page, "Exclude me"))
    expect(page.locator("#exclude-days")).to_have_value("365")
    expect(page.locator("#unsent")).to_be_in_viewport()
    assert user("player1").excluded_until is None
    press(page, "Exclude me")
    expect(page.locator("main")).to_contain_text("You are now self-excluded until")

    round_id = Scene(players=["player2", "player3"]).play()["id"]
    last = [history.dispute(user(name), round_id, "Why?") for name in ("player2", "player3")][-1]
    page = visit("supervisor")
    page.goto("/admin/queue/")
    answer = page.locator(f"#answer-{last.pk}")
    answer.fill("It was <b>right</b>")
    page.locator(f"#outcome-{last.pk}").select_option("rejected")
    too_late(page, "supervisor", lambda: answer.press("Enter"))
    expect(answer).to_have_value("It was <b>right</b>")
    Alert.objects.filter(pk=last.pk).update(resolved_at=last.raised_at)
    too_late(page, "supervisor", lambda: answer.press("Enter"))
    expect(page.locator("#unsent")).to_contain_text("You had written:It was <b>right</b>")
    expect(page.get_by_label("Your answer")).to_have_value("")


@pytest.mark.slow
def test_a_dialog_that_outlasts_its_session_opens_again_as_it_was_typed(chromium, house):
    scene, page = Scene(), sign_in(chromium, house.url, "player1", PASSWORD)
    with page.context:
        page.goto(f"/tables/{scene.id}/")
        press(page, "Take a seat")
        page.get_by_label("Amount").fill("123")
        Session.objects.all().delete()
        expect(page.get_by_role("alert")).to_contain_text("That was not done")
        sign_in_again(page, "player1")
        press(page, "Take a seat")
        expect(page.get_by_label("Amount")).to_have_value("123")
        page.context.clear_cookies(name="csrftoken")  # The page's token is now stale.
        press(page, "Sit down")
        expect(page.locator(".seat.mine")).to_be_visible()
    assert scene.stacks() == {"player1": 12_300}
