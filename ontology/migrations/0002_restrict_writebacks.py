from django.db import migrations


def restrict_writebacks(apps, schema_editor):
    """Keeps each writeback dataset to the viewers of its backing dataset, and of the datasets above that.

    Who could view a dataset that is deleted was not recorded. Those who defined, edited or built the type could.
    """
    Store, Edit = apps.get_model("ontology", "Store"), apps.get_model("ontology", "Edit")
    Dataset, Transaction = apps.get_model("catalog", "Dataset"), apps.get_model("catalog", "Transaction")
    Restriction, Resource = apps.get_model("catalog", "Restriction"), apps.get_model("catalog", "Resource")

    backings = dict(Store.objects.exclude(writeback=None).values_list("writeback", "backing"))
    # The type of these was deleted, so only what they were made from tells their source.
    for pk in Dataset.objects.filter(producer=None, producer_key="writeback").values_list("pk", flat=True):
        made = Transaction.objects.filter(dataset=pk).values_list("provenance", flat=True).first()
        if made and "edits" in made["logic"]["parts"] and "source" in made["reads"]:
            read = Transaction.objects.filter(pk=made["reads"]["source"]["transaction"])
            backings[pk] = read.values_list("dataset", flat=True).first()

    def keep_to_users_of(resource, origin):
        stores = Store.objects.filter(pk=origin) | Store.objects.filter(writeback=origin)
        users = {
            *Resource.objects.filter(pk=origin).values_list("created_by", flat=True),
            *Transaction.objects.filter(dataset=origin).values_list("created_by", flat=True),
            *Edit.objects.filter(store__in=stores).values_list("submission__author", flat=True).distinct(),
        }
        Restriction.objects.create(resource_id=resource).former_viewers.set(users - {None})

    for writeback in backings:
        below = writeback
        while below in backings:
            if backings[below]:
                Restriction.objects.create(resource_id=writeback, source_id=backings[below])
            else:
                keep_to_users_of(writeback, below)
            below = backings[below]
    for store in Store.objects.filter(backing=None).values_list("pk", flat=True):
        keep_to_users_of(store, store)


class Migration(migrations.Migration):
    dependencies = [("ontology", "0001_initial"), ("catalog", "0003_restrictions")]

    operations = [migrations.RunPython(restrict_writebacks, migrations.RunPython.noop)]
