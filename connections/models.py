from django.db import models

from catalog.models import Dataset, Resource
from connections.definitions import ExportDefinition, SyncDefinition
from runtime.connectors.addresses import Address, parse


class Connection(models.Model):
    KIND = "connection"

    resource = models.OneToOneField(Resource, primary_key=True, on_delete=models.CASCADE, related_name="connection")
    url = models.TextField()
    # These authorities, in PEM, are trusted in place of the system's.
    certificate = models.TextField(blank=True)
    sealed_secret = models.TextField(blank=True)
    version = models.PositiveIntegerField(default=1)

    class Meta:
        default_permissions = ()
        permissions = [("make_connections", "May make connections")]

    def __str__(self) -> str:
        return self.resource.name

    @property
    def address(self) -> Address:
        return parse(self.url)


class Transfer(models.Model):
    """A transfer is a sync or an export. Its connection is its dataset's producer."""

    dataset = models.OneToOneField(Dataset, primary_key=True, on_delete=models.CASCADE, related_name="+")
    connection = models.ForeignKey(Connection, on_delete=models.CASCADE, related_name="+")
    definition = models.JSONField()
    version = models.PositiveIntegerField(default=1)

    class Meta:
        abstract = True
        default_permissions = ()


class Sync(Transfer):
    KEY = Dataset.SYNC

    def read_definition(self) -> SyncDefinition:
        return SyncDefinition.model_validate(self.definition)


class Export(Transfer):
    """An export's own dataset lists its sends."""

    KEY = Dataset.EXPORT

    # The id stays when that dataset is deleted, so that a build can say what is missing.
    sent = models.UUIDField()
    # A user agreed to write to this destination, though Flintbook did not create it.
    taken_over = models.CharField(max_length=32, blank=True)

    def read_definition(self) -> ExportDefinition:
        return ExportDefinition.model_validate(self.definition)


class Bookmark(models.Model):
    """A bookmark says how far into its source a content reaches, so it follows commits, rollbacks and branches."""

    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="+", db_index=False)
    content_hash = models.CharField(max_length=64)
    fingerprint = models.CharField(max_length=32)
    place = models.JSONField()
    saved_at = models.DateTimeField(auto_now=True)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["dataset", "content_hash", "fingerprint"], name="one_bookmark")]


class LedgerPage(models.Model):
    """A page lists some of the files that a sync has loaded. It never changes, so many bookmarks can share it."""

    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=32)
    # This is compressed JSON in base64, since a backup holds only text.
    content = models.TextField()
    bookmarks = models.ManyToManyField(Bookmark, related_name="pages")

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["dataset", "digest"], name="one_ledger_page")]
