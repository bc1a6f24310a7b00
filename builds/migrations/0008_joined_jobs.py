from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("builds", "0007_wake_schedules"),
    ]

    operations = [
        migrations.AddField(
            model_name="build",
            name="joined",
            field=models.ManyToManyField(blank=True, related_name="+", to="builds.job"),
        ),
    ]
