from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("builds", "0014_list_outputs")]

    operations = [migrations.RemoveField("job", "output"), migrations.RemoveField("job", "transaction")]
