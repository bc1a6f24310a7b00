from django.db import migrations


class Migration(migrations.Migration):
    """PostgreSQL can't alter a table in the transaction that changed its rows, so this step stands alone."""

    dependencies = [("catalog", "0006_chain_the_lists_of_files")]

    operations = [migrations.RemoveField(model_name="transaction", name="files")]
