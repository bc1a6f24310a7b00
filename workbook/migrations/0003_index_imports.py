from django.db import migrations
from django.db.models import TextField
from django.db.models.functions import Cast


def index_imports(apps, schema_editor):
    ItemVersion = apps.get_model("workbook", "ItemVersion")
    likely = ItemVersion.objects.annotate(text=Cast("content", TextField())).filter(text__contains='"import"')
    found = [
        ItemVersion(pk=pk, dataset=content["dataset"])
        for pk, content in likely.values_list("pk", "content").iterator()
        if content.get("dataset")
    ]
    ItemVersion.objects.bulk_update(found, ["dataset"], batch_size=200)


class Migration(migrations.Migration):
    dependencies = [("workbook", "0002_imported_dataset")]

    operations = [migrations.RunPython(index_imports, migrations.RunPython.noop)]
