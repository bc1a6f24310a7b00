from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("health", "0003_batch_owed")]

    operations = [migrations.RenameField(model_name="check", old_name="line", new_name="dataset_branch")]
