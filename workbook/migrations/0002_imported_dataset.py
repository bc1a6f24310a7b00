from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('workbook', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='itemversion',
            name='dataset',
            field=models.UUIDField(db_index=True, null=True),
        ),
    ]
