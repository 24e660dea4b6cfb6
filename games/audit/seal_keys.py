"""Which keys signed the stored seals. The house remembers, so each seal is read only once."""

from datetime import datetime

from ledger.books import house
from ledger.books.chain import utc_text
from ledger.core.refusals import Refusal
from ledger.models import House

from ..models import Seal
from . import signing


def require_listed() -> None:
    """Without a key that signed a seal, the books can be neither verified nor sealed again."""
    _require(_signers())


def require_remembered() -> None:
    """For sealing. A process with the wrong key must not sign, but a forged seal, whose key was
    never the house's, must not stop the house from signing."""
    _require(house.current().seal_keys or _signers())


def _require(signers: dict[str, str]) -> None:
    if dropped := sorted(signers.keys() - set(signing.house_keys())):
        raise Refusal(
            "key_dropped",
            f"Stored seals were signed with {' and '.join(dropped)}."
            " Add that to CASINO_OLD_PUBLIC_KEYS.",
        )


def remember() -> None:
    House.objects.update(seal_keys=_signers())


def _signers() -> dict[str, str]:
    kept = house.current()
    signers: dict[str, str] = kept.seal_keys
    keys = [*signing.house_keys(), *signers, kept.public_key]
    unread = Seal.objects.order_by("until")
    if signers:
        unread = unread.filter(until__gt=datetime.fromisoformat(max(signers.values())))
    for seal in unread.iterator(10):
        body, until = seal.body.encode(), utc_text(seal.until)
        key = next((key for key in keys if signing.is_signed(body, seal.signature, [key])), None)
        if key is None:
            raise Refusal(
                "key_dropped",
                f"No key that this house lists signed the seal up to {until}. Add the public key"
                " of that time, which its packs' manifests name, to CASINO_OLD_PUBLIC_KEYS.",
            )
        signers[key] = until
    return signers
