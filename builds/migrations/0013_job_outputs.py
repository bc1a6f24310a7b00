from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("builds", "0012_translations"), ("catalog", "0001_initial")]

    operations = [
        migrations.AddField("job", "outputs", models.JSONField(default=list)),
        migrations.AddField("jobspec", "outputs", models.JSONField(default=list)),
        migrations.AddField("job", "full", models.BooleanField(default=False)),
        migrations.AddField("job", "incremental", models.BooleanField(default=False)),
        migrations.CreateModel(
            "JobOutput",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("job", models.ForeignKey("builds.job", models.CASCADE, related_name="writes")),
                ("dataset", models.ForeignKey("catalog.dataset", models.CASCADE, related_name="writes")),
                ("transaction", models.ForeignKey("catalog.transaction", models.SET_NULL, null=True, related_name="+")),
            ],
        ),
    ]
