import pytest

from games.cards import decks
from games.models import Table
from tests.conftest import need
from tests.support import browser, servers
from tests.support.cast import PASSWORD
from tests.support.rounds import committed_cards


@pytest.fixture(scope="package")
def chromium():
    need("Chromium", browser.chromium_path())
    with browser.chromium() as running:
        yield running


@pytest.fixture
def house(sqlite, house_env, tmp_path):
    """The test's database, served with a real worker and beat."""
    env = house_env(sqlite, CASINO_SIGN_UP=1, DJANGO_SETTINGS_MODULE="tests.journeys.settings")
    with servers.Web(env, tmp_path / "log") as web:
        yield web
    assert "ERROR" not in web.output()


@pytest.fixture
def console_errors():
    errors = []
    yield errors
    assert errors == []


@pytest.fixture
def visit(chromium, house, console_errors):
    """Signs somebody in, in a browser of their own. Any console error fails the test."""

    def page_of(name, size=browser.DESKTOP, **options):
        return browser.sign_in(chromium, house.url, name, PASSWORD, size, console_errors, **options)

    yield page_of
    for context in chromium.contexts:
        context.close()


@pytest.fixture
def rig():
    """Finds a cut for seat 1 that deals as wanted, which takes a database administrator's view."""

    def cut_for(scene, wanted, other_cuts=None):
        table = Table.objects.get(pk=scene.id)
        sealed = committed_cards(table.pk, table.deck_number)
        for cut in map(str, range(200_000)):
            order = decks.in_dealing_order(
                sealed, 1, table.commitment, {**(other_cuts or {}), "1": cut}
            )
            if wanted([card.card for card in order]):
                return cut
        raise AssertionError("no cut deals that")

    return cut_for
