from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('workbook', '0004_environment_changes'),
    ]

    operations = [
        migrations.AddField(
            model_name='merge',
            name='inputs',
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name='merge',
            name='protected',
            field=models.BooleanField(null=True),
        ),
    ]
