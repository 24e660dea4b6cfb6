"""The data key, and the authenticators whose seeds it encrypts (see `core.db.encryption`)."""

from typing import Any, ClassVar

from django.db import models
from django_otp.plugins.otp_totp.models import TOTPDevice

from ...core.db import encryption

_SEED = "authenticator seed"


class DataKey(models.Model):
    """A random key, wrapped once under each of the house's two keys."""

    copies = models.JSONField()

    class Meta:
        db_table = "ledger_documentkey"


class Authenticator(TOTPDevice):  # type: ignore[misc]
    """Use this in place of `TOTPDevice`, which would store its seed in clear."""

    key: str
    objects: ClassVar[models.Manager["Authenticator"]]

    class Meta:
        proxy = True

    def save(self, *args: Any, **options: Any) -> None:
        if not self.key.startswith(encryption.PREFIX):
            self.key = encryption.Keyring().encrypt(self.bin_key, _SEED)
        super().save(*args, **options)

    @property
    def bin_key(self) -> bytes:
        """Until it is saved, a new device holds its seed in hex."""
        if self.key.startswith(encryption.PREFIX):
            return encryption.decrypt(self.key, _SEED)
        return bytes.fromhex(self.key)
