import django.db.models.deletion
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('catalog', '0004_deleted_versions'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Growth',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('content_hash', models.CharField(max_length=64)),
                ('base_hash', models.CharField(max_length=64)),
                ('base_count', models.BigIntegerField()),
            ],
        ),
        migrations.AddField(
            model_name='transaction',
            name='added_size',
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name='transaction',
            name='file_count',
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name='transaction',
            name='size',
            field=models.BigIntegerField(default=0),
        ),
        migrations.CreateModel(
            name='DataFile',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('name', models.TextField(blank=True)),
                ('path', models.TextField()),
                ('size', models.BigIntegerField()),
                ('sha256', models.CharField(max_length=64)),
                ('row_count', models.BigIntegerField(null=True)),
                ('compacted_at', models.DateTimeField(null=True)),
                ('stays', models.BooleanField(default=False)),
                ('ranges', models.JSONField(null=True)),
                ('hash_state', models.TextField(blank=True)),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='catalog.dataset')),
                ('previous', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.datafile')),
                ('replaces', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.datafile')),
            ],
        ),
        migrations.AddField(
            model_name='transaction',
            name='last_file',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.datafile'),
        ),
        migrations.AddIndex(
            model_name='transaction',
            index=models.Index(fields=['dataset', 'created_at'], name='transactions_in_order'),
        ),
        migrations.AddField(
            model_name='growth',
            name='dataset',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='catalog.dataset'),
        ),
        migrations.AddIndex(
            model_name='growth',
            index=models.Index(fields=['base_hash'], name='growth_by_base'),
        ),
        migrations.AddConstraint(
            model_name='growth',
            constraint=models.UniqueConstraint(fields=('content_hash', 'base_hash', 'dataset'), name='one_growth'),
        ),
    ]
