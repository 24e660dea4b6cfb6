from collections import defaultdict
from typing import Any

from django.db import migrations, models

from games.cards.readers import names_its_cards


def require_readers(apps: Any, schema_editor: Any) -> None:
    """Typing was the default, so no table has chosen it. A round in play ends as it began."""
    tables = apps.get_model("games", "Table").objects.filter(deck="real")
    maps: dict[str, dict[str, str]] = defaultdict(dict)
    for row in apps.get_model("games", "CardCode").objects.all():
        maps[row.code_map][row.code] = row.card
    in_play = tables.filter(round__status="live")
    # The codes of such a map now count as typed.
    if not any(map(names_its_cards, maps.values())):
        in_play = in_play.filter(reader_only=False)
    in_play.update(typing_in_round=True)
    if not apps.get_model("ledger", "House").objects.filter(is_demo=True).exists():
        tables.update(reader_only=True)


class Migration(migrations.Migration):
    dependencies = [("games", "0003_encrypt_invitations"), ("ledger", "0002_schema")]

    operations = [
        migrations.AddField(
            model_name="table",
            name="typing_in_round",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.RunPython(require_readers, migrations.RunPython.noop),
    ]
