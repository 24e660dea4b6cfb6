"""Encrypts the secrets and the personal details that were stored in clear.

It is one transaction, so a refusal of the keys leaves the database as it was.
"""

from typing import Any

from django.core.management import CommandError
from django.db import migrations, models

from ledger.core.db.encryption import Keyring, Undecryptable

# Each model's columns that are encrypted in place, with their purposes.
COLUMNS = {
    "OperatorKey": {"encrypted_secret": "operator secret"},
    "Document": {"encrypted_ends_in": "document ending"},
    "Person": {"encrypted_legal_name": "legal name", "encrypted_born_on": "date of birth"},
}


def zero_freed_pages(apps: Any, schema_editor: Any) -> None:
    """SQLite would otherwise leave the clear values in the unused parts of its file."""
    if schema_editor.connection.vendor == "sqlite":
        schema_editor.execute("PRAGMA secure_delete = ON")


def encrypt(apps: Any, schema_editor: Any) -> None:
    try:
        _encrypt(apps, Keyring(apps))
    except Undecryptable as refusal:
        raise CommandError(refusal.message) from None


def _encrypt(apps: Any, keyring: Keyring) -> None:
    def rewrite(model: Any, columns: list[str], change: Any) -> None:
        rows = list(model.objects.all())
        for row in rows:
            change(row)
        model.objects.bulk_update(rows, columns, batch_size=200)

    def encrypt_columns(row: Any) -> None:
        for column, purpose in COLUMNS[type(row).__name__].items():
            setattr(row, column, keyring.encrypt_text(getattr(row, column), purpose))

    def encrypt_person(person: Any) -> None:
        person.birth_bucket = keyring.digests(f"born:{person.born_on}")[0][:2]
        person.encrypted_born_on = str(person.born_on)
        encrypt_columns(person)

    def encrypt_seed(device: Any) -> None:
        device.key = keyring.encrypt(bytes.fromhex(device.key), "authenticator seed")

    def key_digest(code: Any) -> None:
        code.digest = keyring.digests(f"recovery:{code.digest}")[0]

    for name in ("OperatorKey", "Document"):
        rewrite(apps.get_model("ledger", name), [*COLUMNS[name]], encrypt_columns)
    rewrite(
        apps.get_model("ledger", "Person"), [*COLUMNS["Person"], "birth_bucket"], encrypt_person
    )
    rewrite(apps.get_model("otp_totp", "TOTPDevice"), ["key"], encrypt_seed)
    rewrite(apps.get_model("ledger", "RecoveryCode"), ["digest"], key_digest)


def rewrite_files(apps: Any, schema_editor: Any) -> None:
    """PostgreSQL keeps old rows and dropped columns in a table's file until it is rewritten."""
    if schema_editor.connection.vendor == "postgresql":
        for table, column, kind in (
            ("ledger_operatorkey", "encrypted_secret", "text"),
            ("ledger_document", "encrypted_ends_in", "text"),
            ("ledger_person", "encrypted_legal_name", "text"),
            ("otp_totp_totpdevice", "key", "varchar(80)"),
            ("ledger_recoverycode", "digest", "varchar(64)"),
        ):
            schema_editor.execute(
                f"ALTER TABLE {table} ALTER COLUMN {column} TYPE {kind} USING {column} || ''"
            )


def refuse_to_go_back(apps: Any, schema_editor: Any) -> None:
    if apps.get_model("ledger", "DataKey").objects.exists():
        raise CommandError("Encrypted data cannot be migrated backwards. Restore a backup.")


class Migration(migrations.Migration):
    dependencies = [("ledger", "0005_turn_on_controls"), ("otp_totp", "0003_add_timestamps")]

    operations = [
        migrations.RunPython(zero_freed_pages, migrations.RunPython.noop),
        migrations.AlterModelTable("DocumentKey", "ledger_documentkey"),
        migrations.RenameModel("DocumentKey", "DataKey"),
        migrations.CreateModel(
            "Authenticator",
            fields=[],
            options={"proxy": True, "indexes": [], "constraints": []},
            bases=("otp_totp.totpdevice",),
        ),
        migrations.RenameField("OperatorKey", "secret", "encrypted_secret"),
        migrations.AlterField("OperatorKey", "encrypted_secret", models.TextField()),
        migrations.RenameField("Document", "ends_in", "encrypted_ends_in"),
        migrations.AlterField("Document", "encrypted_ends_in", models.TextField()),
        migrations.RenameField("Person", "legal_name", "encrypted_legal_name"),
        migrations.AlterField("Person", "encrypted_legal_name", models.TextField()),
        migrations.AddField(
            "Person", "encrypted_born_on", models.TextField(default=""), preserve_default=False
        ),
        migrations.AddField(
            "Person",
            "birth_bucket",
            models.CharField(db_index=True, default="", max_length=2),
            preserve_default=False,
        ),
        migrations.RunPython(encrypt, migrations.RunPython.noop),
        migrations.RemoveField("Person", "born_on"),
        migrations.RunPython(rewrite_files, refuse_to_go_back),
    ]
