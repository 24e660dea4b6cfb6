"""Which keys signed the stored seals. The house remembers, so each seal is read only once."""

from datetime import datetime

from ledger import house
from ledger.books.chain import utc_text
from ledger.models import House
from ledger.refusals import Refusal

from ..models import Seal
from . import signing


def require_listed() -> None:
    """Without a key that signed a seal, the books can be neither verified nor sealed again."""
    if dropped := sorted(_signers().keys() - set(signing.house_keys())):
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
