from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("workbook", "0007_leave_fast"),
    ]

    operations = [
        migrations.AddField(
            model_name="itemversion",
            name="environment",
            field=models.CharField(db_default="", db_index=True, default="", max_length=64),
        ),
    ]
