from django.db import migrations, models


class Migration(migrations.Migration):
    """Each earlier revision holds a whole map, which a replay cost of 0 says."""

    dependencies = [("workbook", "0005_what_a_merge_reviewed")]

    operations = [
        migrations.RenameField("revision", "versions", "stored_versions"),
        migrations.AddField("revision", "replay_cost", models.IntegerField(default=0)),
    ]
