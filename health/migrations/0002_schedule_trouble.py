import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('builds', '0006_schedule_trouble'),
        ('health', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='checkresult',
            name='run',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='builds.schedulerun'),
        ),
    ]
