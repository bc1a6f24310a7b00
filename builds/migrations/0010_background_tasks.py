from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('builds', '0009_isolated_runs'),
    ]

    operations = [
        migrations.RenameModel(old_name='Heartbeat', new_name='BackgroundTask'),
        migrations.AddField(
            model_name='backgroundtask',
            name='is_stuck',
            field=models.BooleanField(default=False),
        ),
    ]
