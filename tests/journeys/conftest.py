import pytest

from games.cards import decks
from games.models import Table
from tests.conftest import need
from tests.support import browser, servers


@pytest.fixture(scope="package")
def chromium():
    need("Chromium", browser.chromium_path())
    with browser.chromium() as running:
        yield running


@pytest.fixture
def house(sqlite, house_env, tmp_path):
    """The test's database, served with a real worker and beat."""
    with servers.Web(house_env(sqlite, CASINO_SIGN_UP=1), tmp_path / "log") as web:
        yield web
    assert "ERROR" not in web.output()


@pytest.fixture
def console_errors():
    errors = []
    yield errors
    assert errors == []


@pytest.fixture
def visit(chromium, house, console_errors, signed_in):
    """Signs somebody in, in a browser of their own. Any console error fails the test."""

    def page_of(name, size=browser.DESKTOP, **options):
        page = browser.new_page(chromium, house.url, size, console_errors, **options)
        if name:
            session = signed_in(name).cookies["sessionid"].value
            cookie = {"name": "sessionid", "value": session, "url": house.url, "httpOnly": True}
            page.context.add_cookies([cookie])
        page.goto("/" if name else "/sign-in/")
        return page

    yield page_of
    for context in chromium.contexts:
        context.close()


@pytest.fixture
def rig():
    """Finds a cut for seat 1 that deals as wanted, which takes a database administrator's view."""

    def cut_for(scene, wanted, other_cuts=None):
        table = Table.objects.get(pk=scene.id)
        sealed = decks.load(table.pk, table.deck_number)
        for cut in map(str, range(200_000)):
            order = decks.in_dealing_order(
                sealed, 1, table.commitment, {**(other_cuts or {}), "1": cut}
            )
            if wanted([card.card for card in order]):
                return cut
        raise AssertionError("no cut deals that")

    return cut_for
