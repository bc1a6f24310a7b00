from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("builds", "0010_background_tasks")]

    operations = [
        migrations.AddField("job", "engine", models.CharField(blank=True, default="", max_length=10)),
    ]
