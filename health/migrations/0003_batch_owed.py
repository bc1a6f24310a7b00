from django.db import migrations, models


def mark_blocked(apps, schema_editor):
    apps.get_model("health", "Check").objects.filter(status="blocked", due_at=None).update(batch_owed=True)


class Migration(migrations.Migration):
    dependencies = [("health", "0002_schedule_trouble")]

    operations = [
        migrations.AddField(model_name="check", name="batch_owed", field=models.BooleanField(default=False)),
        migrations.RunPython(mark_blocked, migrations.RunPython.noop),
    ]
