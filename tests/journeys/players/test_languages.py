"""A Spanish and a Persian player share a table, on their phones."""

import pytest
from playwright.sync_api import expect

from games.models import Table
from tests.languages.test_reading import english_in
from tests.support.browser import PHONE, press
from tests.support.cast import Scene, wallet


def places(page):
    boxes = [page.locator(f'.seat[data-seat="{n}"]').bounding_box() for n in range(1, 9)]
    return [box["x"] + box["width"] / 2 < PHONE["width"] / 2 - 10 for box in boxes]


@pytest.mark.slow
def test_each_reads_and_types_their_own_language_and_the_seats_go_clockwise(visit):
    scene = Scene("as-nas", decide_seconds=600)
    spanish, persian = visit("player1", PHONE), visit("player2", PHONE)
    for page, language in ((spanish, "Español"), (persian, "فارسی")):
        page.goto(f"/tables/{scene.id}/")
        press(page, "Menu")
        page.get_by_role("link", name=language).click()
        expect(page.locator("html")).not_to_have_attribute("lang", "en")
        expect(page.locator("#dock button")).to_be_visible()
    assert places(spanish) == places(persian) == [False, True, True, True, *[False] * 4]

    press(spanish, "Tomar asiento")
    spanish.get_by_label("Importe").fill("60.50")
    spanish.locator("#dialog .primary").click()
    expect(spanish.get_by_role("dialog")).to_contain_text("Usa la coma para los decimales")
    spanish.get_by_label("Importe").fill("60,50")
    spanish.locator("#dialog .primary").click()
    expect(spanish.locator(".seat.mine")).to_contain_text("60,50")
    press(persian, "گرفتن صندلی")
    persian.get_by_label("مبلغ").fill("۷۰٫۲۵")
    persian.locator("#dialog .primary").click()
    expect(persian.locator(".seat.mine")).to_contain_text("$۷۰٫۲۵")
    assert [wallet("player1"), wallet("player2")] == [100_000 - 6050, 100_000 - 7025]

    Table.objects.update(button=2)
    scene.act("deal")
    press(persian, "شرط")
    expect(spanish.locator("#commentary")).to_contain_text("player2 apuesta 1,00 US$.")
    press(spanish, "Igualar 1,00")
    expect(spanish.locator("#dock")).to_contain_text("Tu resultado")
    expect(persian.locator("#dock")).to_contain_text("نتیجهٔ شما")
    assert english_in(persian.locator("body").inner_text()) == []
    assert persian.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
