from itertools import islice

from django.db import migrations

BATCH_ROWS = 500


def list_outputs(apps, schema_editor):
    jobs, written = apps.get_model("builds", "Job"), apps.get_model("builds", "JobOutput")
    for model in (apps.get_model("builds", "JobSpec"), jobs):
        ids = iter(list(model.objects.exclude(output=None).values_list("pk", flat=True)))
        while batch := list(model.objects.filter(pk__in=list(islice(ids, BATCH_ROWS))).defer("plan", "logic")):
            for row in batch:
                row.outputs = [{"key": row.key, "name": row.name, "dataset": str(row.output_id)}]
            model.objects.bulk_update(batch, ["outputs"])
            if model is jobs:
                written.objects.bulk_create(
                    written(job=job, dataset_id=job.output_id, transaction_id=job.transaction_id) for job in batch
                )


class Migration(migrations.Migration):
    dependencies = [("builds", "0013_job_outputs")]

    operations = [migrations.RunPython(list_outputs)]
