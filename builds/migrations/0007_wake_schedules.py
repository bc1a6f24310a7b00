from django.db import migrations
from django.utils import timezone


def wake(apps, schema_editor):
    """A schedule of release 0.1.0 could stop watching its inputs, or be left with a refused run that it now owes."""
    apps.get_model("builds", "Schedule").objects.filter(paused=False).update(look_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [("builds", "0006_schedule_trouble")]

    operations = [migrations.RunPython(wake, migrations.RunPython.noop)]
