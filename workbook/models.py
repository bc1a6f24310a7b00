import json
from collections.abc import Collection, Iterator
from functools import cached_property

from django.conf import settings
from django.db import connection, models

from builds.models import Job
from catalog.models import SCRATCH_PREFIX, Resource
from workbook.templating.models import TemplateVersion as TemplateVersion
from workbook.version_maps import Difference, VersionMap, replay

_BACK_TO_WHOLE_MAPS = """WITH RECURSIVE chain(id, needs, stored) AS (
    SELECT id, CASE WHEN replay_cost > 0 THEN parent_id END, stored_versions
    FROM "workbook_revision" WHERE id IN ({ids})
    UNION
    SELECT r.id, CASE WHEN r.replay_cost > 0 THEN r.parent_id END, r.stored_versions
    FROM "workbook_revision" r JOIN chain ON r.id = chain.needs
) SELECT id, needs, stored FROM chain"""

IS_NAMED = ~models.Q(name__startswith=SCRATCH_PREFIX)


class Workbook(models.Model):
    KIND = "workbook"

    resource = models.OneToOneField(Resource, primary_key=True, on_delete=models.CASCADE, related_name="workbook")
    # New datasets go to this folder. None means the workbook's own folder, wherever that is.
    output_folder = models.ForeignKey(Resource, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")

    def __str__(self) -> str:
        return self.resource.name

    def named_branches(self) -> "models.QuerySet[Branch]":
        """Returns the workbook's branches, without the scratch branches of merge previews."""
        return self.branches.filter(IS_NAMED)


class ItemVersion(models.Model):
    """An item version is one immutable state of a node, group, global code or the settings. Revisions share them."""

    workbook = models.ForeignKey(Workbook, on_delete=models.CASCADE, related_name="+")
    content = models.JSONField()
    # An import's dataset is repeated here so that it can be queried. The id stays when the dataset is deleted.
    dataset = models.UUIDField(null=True, db_index=True)
    # Settings with shared code repeat their environment's id, for the same reason.
    environment = models.CharField(max_length=64, default="", db_default="", db_index=True)


class Revision(models.Model):
    workbook = models.ForeignKey(Workbook, on_delete=models.CASCADE, related_name="revisions")
    branch = models.ForeignKey("Branch", null=True, on_delete=models.SET_NULL, related_name="revisions")
    parent = models.ForeignKey("self", null=True, on_delete=models.DO_NOTHING, related_name="+")
    # With a replay cost of 0 the whole of `versions` is stored, and otherwise how it differs from the parent's.
    stored_versions = models.JSONField(default=dict)
    replay_cost = models.IntegerField(default=0)
    summary = models.TextField()
    author = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    # History shows a burst of typing as one entry: its last revision, compared with the one before its first.
    before_burst = models.ForeignKey("self", null=True, on_delete=models.DO_NOTHING, related_name="+")

    @cached_property
    def versions(self) -> VersionMap:
        """Maps the id of each item to the id of its ItemVersion."""
        return Revision.versions_of([self])[self.pk]

    @staticmethod
    def versions_of(revisions: "Collection[Revision]") -> dict[int, VersionMap]:
        """Gives each revision's `versions` by its id, in at most one query."""
        rows = {each.pk: (each.parent_id if each.replay_cost else None, each.stored_versions) for each in revisions}
        if parents := list({parent for parent, _ in rows.values() if parent} - rows.keys()):
            with connection.cursor() as cursor:
                cursor.execute(_BACK_TO_WHOLE_MAPS.format(ids=", ".join(["%s"] * len(parents))), parents)
                found = cursor.fetchall()
            # Parsing the rows as one text is several times quicker.
            parsed = json.loads(f"[{','.join(text for _, _, text in found)}]")
            rows |= {pk: (parent, stored) for (pk, parent, _), stored in zip(found, parsed, strict=True)}

        def newest_first(pk: int | None) -> Iterator[Difference]:
            while pk:
                pk, stored = rows[pk]
                yield stored

        return {each.pk: replay(reversed([*newest_first(each.pk)])) for each in revisions}


class Branch(models.Model):
    workbook = models.ForeignKey(Workbook, on_delete=models.CASCADE, related_name="branches")
    name = models.CharField(max_length=100)
    parent = models.ForeignKey("self", null=True, on_delete=models.DO_NOTHING, related_name="children")
    head = models.ForeignKey(Revision, on_delete=models.DO_NOTHING, related_name="+")
    # The base is the last state that the branch shares with its parent. A merge either way compares both with it.
    base = models.ForeignKey(Revision, null=True, on_delete=models.DO_NOTHING, related_name="+")
    protected = models.BooleanField(default=False)
    runs_while_protected = models.BooleanField(default=False)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workbook", "name"], name="one_branch_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_scratch(self) -> bool:
        """A scratch branch holds the preview of a merge, and is reached only through that merge."""
        return self.name.startswith(SCRATCH_PREFIX)

    def fallbacks(self) -> list[str]:
        """Returns the names of the branch's ancestors, nearest first."""
        return [self.parent.name, *self.parent.fallbacks()] if self.parent else []


class NodeRun(models.Model):
    """A node run names the job whose state, preview, log and plots a node shows on a branch."""

    branch = models.ForeignKey(Branch, on_delete=models.CASCADE, related_name="node_runs")
    node = models.CharField(max_length=40)
    job = models.ForeignKey(Job, on_delete=models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["branch", "node"], name="one_run_per_node")]


class Sighting(models.Model):
    """A sighting says whether one logic of a node has opened a connection. A node that never did has none."""

    workbook = models.ForeignKey(Workbook, on_delete=models.CASCADE, related_name="+")
    node = models.CharField(max_length=40)
    fingerprint = models.CharField(max_length=32)
    connected = models.BooleanField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["workbook", "node", "fingerprint"], name="one_sighting_per_logic")
        ]


class EnvironmentChange(models.Model):
    """A chosen environment waits here until it has installed. A change that failed stays, with the cause."""

    branch = models.OneToOneField(Branch, primary_key=True, on_delete=models.CASCADE, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    environment = models.CharField(max_length=64)
    # Both fields hold an EnvironmentChoice. The base is the one that the choice is to replace.
    choice = models.JSONField()
    base = models.JSONField()
    error = models.TextField(blank=True)


class Merge(models.Model):
    """A merge carries one branch's changes into its parent, or the parent's changes into the branch."""

    class Status(models.TextChoices):
        PREVIEW = "preview"
        REQUESTED = "requested"
        MERGED = "merged"
        REVERTED = "reverted"
        CLOSED = "closed"

    LIVE = (Status.PREVIEW, Status.REQUESTED)

    workbook = models.ForeignKey(Workbook, on_delete=models.CASCADE, related_name="merges")
    status = models.CharField(max_length=10, choices=Status, default=Status.PREVIEW)
    source = models.ForeignKey(Branch, null=True, on_delete=models.SET_NULL, related_name="+")
    target = models.ForeignKey(Branch, null=True, on_delete=models.SET_NULL, related_name="+")
    scratch = models.OneToOneField(Branch, null=True, on_delete=models.SET_NULL, related_name="+")
    # The names are stored too, because a merge's record outlives its branches.
    source_name = models.CharField(max_length=100)
    target_name = models.CharField(max_length=100)
    into_parent = models.BooleanField()
    # Three revisions are merged into the result, which is the scratch branch's head, and in the end the target's.
    base = models.ForeignKey(Revision, on_delete=models.DO_NOTHING, related_name="+")
    source_revision = models.ForeignKey(Revision, on_delete=models.DO_NOTHING, related_name="+")
    target_revision = models.ForeignKey(Revision, on_delete=models.DO_NOTHING, related_name="+")
    result = models.ForeignKey(Revision, on_delete=models.DO_NOTHING, related_name="+")
    # Each resolution is stored under the key of its conflict.
    resolutions = models.JSONField(default=dict)
    # These two record the target as the preview found it: the content hash of each dataset that bears on the outcome,
    # by node, and whether the target was protected. Release 0.1.0 recorded neither.
    inputs = models.JSONField(default=dict)
    protected = models.BooleanField(null=True)
    # The version counts changes to what is reviewed: the code, the inputs, and the rows that a protected target would
    # adopt. Approving and merging name the version that the user saw.
    version = models.IntegerField(default=0)
    title = models.CharField(max_length=200, blank=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    approved_by = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    # Each node whose data the target adopted maps to the target's transactions [before, after].
    adopted = models.JSONField(default=dict)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["source", "target"],
                condition=models.Q(status__in=["preview", "requested"]),
                name="one_live_merge_per_direction",
            )
        ]

    def __str__(self) -> str:
        return f"{self.source_name} into {self.target_name}"


class MergeEvent(models.Model):
    """A merge event is a comment on a merge, or a step in its life."""

    merge = models.ForeignKey(Merge, on_delete=models.CASCADE, related_name="events")
    action = models.CharField(max_length=20)
    text = models.TextField(blank=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
