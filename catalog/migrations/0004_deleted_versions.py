from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("catalog", "0003_restrictions")]

    operations = [
        migrations.AddField(model_name="transaction", name="deleted", field=models.BooleanField(default=False))
    ]
