"""Sets the sample operator up beside this house."""

from datetime import timedelta

from django.conf import settings

from ..core.money import currency
from ..core.refusals import Refusal
from ..models import Operator
from . import sample, setup

NAME = "Sample operator"


def open_site(house_url: str, port: int, token: str = "", secret: str = "") -> sample.Site:
    """Without a token it adds itself to this house's database, or renews its place there."""
    if settings.CASINO_PRODUCTION and not token:
        raise Refusal("not_a_demo", "It hands out play money, so production does not add it.")
    try:
        site = sample.Site(port, str(settings.CASINO_DATA_DIR / "sample-operator.sqlite3"))
    except (OSError, OverflowError) as error:
        raise Refusal("bad_port", f"Cannot listen on 127.0.0.1:{port}: {error}.") from None
    if not token:
        _, token, secret = _enrol(site)
    site.house, site.token, site.secret = house_url.rstrip("/"), token, secret
    site.currency, _, site.digits = currency()
    return site


def address() -> str | None:
    found = Operator.objects.filter(name=NAME, active=True).first()
    return str(found.sites[0]) if found else None


def _enrol(site: sample.Site) -> setup.Credentials:
    known, why = Operator.objects.filter(name=NAME).first(), "The sample operator started."
    if known is None:
        return setup.add(None, NAME, site.wallet_url, [site.origin])
    setup.change(None, known, site.wallet_url, [site.origin], why)
    return setup.rotate(None, known, timedelta(), why)
