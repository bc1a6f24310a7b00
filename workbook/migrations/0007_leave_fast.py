"""Release 0.1.0 had a profile, `fast`, whose modules ran Sail. All that would run on it moves to the default profile.

Results keep the logic that made them, which names the old environment, and so those that Sail made are out of date.
`publish_after_upgrade` then gives the job specs their new logic.
"""

import hashlib
import json

from django.db import migrations
from django.db.models import TextField
from django.db.models.functions import Cast

UNFINISHED = ("queued", "running")
SAIL_PACKAGES = ("pysail", "pyspark-client")
SAIL_MODULES = ("pysail", "pyspark")
RAN_ON_SAIL = "It ran on Sail in place of Spark, in the environment fast, which no longer exists."
NOT_INSTALLED = "The profile fast no longer exists. Update again to use the default one."


def digest(*values):
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def leave_in_every_revision(apps, schema_editor):
    """Revisions, branches and merges all share these items, so no undo or merge can bring the profile back."""
    ItemVersion, fast = apps.get_model("workbook", "ItemVersion"), digest("fast")
    likely = ItemVersion.objects.annotate(text=Cast("content", TextField())).filter(text__contains=fast)
    for pk, content in list(likely.values_list("pk", "content")):
        if (content.get("profile") or {}).get("version") == fast:
            ItemVersion.objects.filter(pk=pk).update(content=content | {"profile": None})


def replace_environments(apps, schema_editor):
    """The old rows stay, because earlier jobs and modules name them."""
    Environment, Job = apps.get_model("builds", "Environment"), apps.get_model("builds", "Job")
    for old in [each for each in Environment.objects.all() if each.definition.get("backend") == "sail"]:
        new, jobs = successor(Environment, old), Job.objects.filter(environment=old.pk)
        apps.get_model("builds", "JobSpec").objects.filter(environment=old.pk).update(environment=new)
        jobs.filter(status__in=UNFINISHED).update(environment=new)
        jobs.exclude(started_at=None).update(module_note=RAN_ON_SAIL)
        apps.get_model("workbook", "EnvironmentChange").objects.filter(environment=old.pk).update(error=NOT_INSTALLED)
        Environment.objects.filter(pk=old.pk, state="installing").update(state="new")


def successor(Environment, old):
    """Returns the id of the environment with the same packages. A new one takes over their locked versions."""
    python, r = old.definition["python_packages"], old.definition["r_packages"]
    if not (python or r):
        return "default"
    lock = old.lock and old.lock | {
        "python": {name: version for name, version in old.lock["python"].items() if name not in SAIL_PACKAGES},
        "modules": [name for name in old.lock["modules"] if name not in SAIL_MODULES],
    }
    fields = {"definition": {"python_packages": python, "r_packages": r}, "lock": lock, "locked_at": old.locked_at}
    return Environment.objects.get_or_create(pk=digest(None, python, r), defaults=fields)[0].pk


class Migration(migrations.Migration):
    dependencies = [("workbook", "0006_revisions_store_differences"), ("builds", "0010_background_tasks")]

    operations = [
        migrations.RunPython(leave_in_every_revision, migrations.RunPython.noop),
        migrations.RunPython(replace_environments, migrations.RunPython.noop),
    ]
