"""The settings of the process that runs `make bench`: the tests' own, and the peer ledger."""

from tests.settings import *  # noqa: F403
from tests.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "mptt", "hordak"]
DEFAULT_CURRENCY = "USD"
CURRENCIES = [DEFAULT_CURRENCY]
