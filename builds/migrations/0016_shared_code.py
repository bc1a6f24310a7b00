import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("builds", "0015_drop_only_output"),
    ]

    operations = [
        migrations.CreateModel(
            name="Pin",
            fields=[
                ("id", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("repository", models.UUIDField(db_index=True)),
                ("commit", models.CharField(max_length=40)),
                ("branch", models.CharField(max_length=200)),
                ("names", models.JSONField()),
                ("modules", models.JSONField()),
                ("left_out", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="EnvironmentPin",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("environment", models.CharField(max_length=64)),
                (
                    "pin",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="builds.pin"),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("environment", "pin"), name="one_row_per_environment_pin")
                ],
            },
        ),
    ]
