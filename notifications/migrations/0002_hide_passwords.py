from django.db import migrations


def hide(apps, schema_editor):
    """Release 0.1.0 could quote the password of a webhook's address in an error."""
    failed = apps.get_model("notifications", "Delivery").objects.filter(webhook__isnull=False)
    failed.filter(error__regex="@|nonnumeric port").update(error="The address could not be read.")


class Migration(migrations.Migration):
    dependencies = [("notifications", "0001_initial")]

    operations = [migrations.RunPython(hide, migrations.RunPython.noop)]
