from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('builds', '0008_joined_jobs'),
    ]

    operations = [
        migrations.AddField(
            model_name='build',
            name='isolated',
            field=models.BooleanField(default=False),
        ),
    ]
