"""Stores a private table's invitation as a hash and a ciphertext."""

from hashlib import sha256
from typing import Any

from django.core.management import CommandError
from django.db import migrations, models

from ledger.core.db.encryption import Keyring, Undecryptable


def encrypt(apps: Any, _: Any) -> None:
    keyring = Keyring(apps)
    for row in apps.get_model("games", "Invitation").objects.all():
        code = row.digest
        try:
            row.encrypted_code = keyring.encrypt_text(code, "invitation")
        except Undecryptable as refusal:
            raise CommandError(refusal.message) from None
        row.digest = sha256(code.encode()).hexdigest()
        row.save()


def refuse_to_go_back(apps: Any, _: Any) -> None:
    if apps.get_model("games", "Invitation").objects.exists():
        raise CommandError("Encrypted data cannot be migrated backwards. Restore a backup.")


class Migration(migrations.Migration):
    dependencies = [("games", "0002_schema"), ("ledger", "0006_encrypt_at_rest")]

    operations = [
        migrations.RenameField("Invitation", "code", "digest"),
        migrations.AlterField("Invitation", "digest", models.CharField(max_length=64, unique=True)),
        migrations.AddField(
            "Invitation", "encrypted_code", models.TextField(default=""), preserve_default=False
        ),
        migrations.RunPython(encrypt, refuse_to_go_back),
    ]
