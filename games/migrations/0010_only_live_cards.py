from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("games", "0009_archive_ended_rounds")]

    operations = [
        migrations.RemoveConstraint("step", "one_answer_per_prompt"),
        # The defaults are for migrating backwards.
        migrations.AlterField("deck", "cards", models.TextField(default="")),
        migrations.AlterField("deck", "salts", models.BinaryField(default=b"")),
        migrations.RemoveField("deck", "cards"),
        migrations.RemoveField("deck", "salts"),
        migrations.AlterField("deck", "hidden", models.BinaryField()),
        migrations.AlterField("step", "hidden", models.BinaryField()),
    ]
