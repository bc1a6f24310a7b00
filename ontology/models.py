import uuid

from django.conf import settings
from django.contrib.auth.models import Group
from django.db import models

from catalog.models import Dataset, Resource, Transaction

OBJECT_TYPE, LINK_TYPE = "object_type", "link_type"


class Store(models.Model):
    """A store is a dataset with a log of edits over it: an object type, or the pairs of a many-to-many link type."""

    resource = models.OneToOneField(Resource, primary_key=True, on_delete=models.CASCADE, related_name="store")
    backing = models.ForeignKey(Dataset, null=True, on_delete=models.SET_NULL, related_name="stores")
    writeback = models.OneToOneField(Dataset, null=True, on_delete=models.SET_NULL, related_name="written_by")
    # The key is one column, or two for a link.
    key = models.JSONField()
    title = models.TextField()
    # Each property is {"column", "label", "editable"}.
    properties = models.JSONField()
    # This maps each column that the backing dataset must keep to its type.
    required = models.JSONField()
    version = models.PositiveIntegerField(default=1)

    # These are the backing dataset's last good transaction, the last one looked at, and what is wrong with that one.
    source = models.ForeignKey(Transaction, null=True, on_delete=models.SET_NULL, related_name="+")
    checked = models.UUIDField(null=True)
    problem = models.TextField(blank=True)
    # This is the position of the store's latest edit.
    position = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return self.resource.name

    @property
    def columns(self) -> list[str]:
        return [entry["column"] for entry in self.properties]

    @property
    def editable(self) -> list[str]:
        return [entry["column"] for entry in self.properties if entry["editable"]]


class LinkType(models.Model):
    """A link type with no foreign key is many-to-many, and its resource has a store."""

    resource = models.OneToOneField(Resource, primary_key=True, on_delete=models.CASCADE, related_name="link_type")
    from_type = models.ForeignKey(Store, on_delete=models.CASCADE, related_name="+")
    to_type = models.ForeignKey(Store, on_delete=models.CASCADE, related_name="+")
    # This property of the first type holds keys of the second.
    foreign_key = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.resource.name


class Action(models.Model):
    object_type = models.ForeignKey(Store, on_delete=models.CASCADE, related_name="actions")
    # The form is an ontology.actions.forms.ActionForm.
    form = models.JSONField()
    # These users and groups may submit the action without being editors.
    users = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+")
    groups = models.ManyToManyField(Group, related_name="+")
    version = models.PositiveIntegerField(default=1)

    def __str__(self) -> str:
        return self.form["name"]


class Submission(models.Model):
    """A submission's edits are applied and undone together. Names are text, to outlive what they name."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    author_name = models.CharField(max_length=150)
    at = models.DateTimeField(auto_now_add=True)
    action = models.ForeignKey(Action, null=True, on_delete=models.SET_NULL, related_name="+")
    action_name = models.TextField(blank=True)
    undoes = models.OneToOneField("self", null=True, on_delete=models.SET_NULL, related_name="undone_by")


class Edit(models.Model):
    """An edit is one entry of the log, which only grows. An object's latest edit up to a position gives its state."""

    store = models.ForeignKey(Store, on_delete=models.CASCADE, related_name="edits")
    position = models.BigIntegerField()
    submission = models.ForeignKey(Submission, on_delete=models.PROTECT, related_name="edits")
    key = models.TextField()
    # The operation is "create", "modify", "delete", "reset" or "undo".
    operation = models.CharField(max_length=10)
    # These hold the properties that the edit set, and what they showed until then, as exact text.
    after = models.JSONField()
    before = models.JSONField()
    # These hold the ontology.overlay.State that the edit left the object in.
    mode = models.CharField(max_length=10)
    state = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["store", "position"], name="one_edit_per_position")]
        indexes = [models.Index(fields=["store", "key", "position"], name="edits_of_an_object")]
