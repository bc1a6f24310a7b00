import uuid

from django.conf import settings
from django.db import models
from django.db.models import Q
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase


class Resource(models.Model):
    """A resource is anything in the folder tree. Other apps attach their own row to it, and name their own kind."""

    PROJECT, HOME, FOLDER, DATASET = "project", "home", "folder", "dataset"
    CONTAINERS = (PROJECT, HOME, FOLDER)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    kind = models.CharField(max_length=20, db_index=True)
    name = models.CharField(max_length=255)
    parent = models.ForeignKey("self", null=True, blank=True, on_delete=models.CASCADE, related_name="children")
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)
    # Only the resource that was trashed has this time. Its descendants go with it, unmarked.
    trashed_at = models.DateTimeField(null=True, blank=True, db_index=True)

    class Meta:
        permissions = [("viewer", "Viewer"), ("editor", "Editor"), ("owner", "Owner")]
        constraints = [
            models.UniqueConstraint(
                fields=["parent", "name"], condition=Q(trashed_at=None), name="one_name_per_folder"
            ),
            models.UniqueConstraint(
                fields=["name"], condition=Q(parent=None, trashed_at=None), name="one_root_per_name"
            ),
            models.UniqueConstraint(fields=["created_by"], condition=Q(kind="home"), name="one_home_per_user"),
        ]

    def __str__(self) -> str:
        return self.name


class Ancestry(models.Model):
    """Ancestry links each resource to itself and to every folder above it, so that inherited rights are one query."""

    ancestor = models.ForeignKey(Resource, on_delete=models.CASCADE, related_name="descendant_links")
    descendant = models.ForeignKey(Resource, on_delete=models.CASCADE, related_name="ancestor_links")
    distance = models.PositiveSmallIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["descendant", "ancestor"], name="one_link_per_pair")]

    @classmethod
    def to_trash(cls) -> "models.QuerySet[Ancestry]":
        """A file is in the trash if it is the descendant of one of these links: it, or a folder above, was trashed."""
        return cls.objects.filter(ancestor__trashed_at__isnull=False)

    @classmethod
    def is_in_trash(cls) -> models.Exists:
        """Returns the rule of `to_trash` as a condition for a query of resources."""
        return models.Exists(cls.to_trash().filter(descendant=models.OuterRef("pk")))


class UserGrant(UserObjectPermissionBase):
    content_object = models.ForeignKey(Resource, on_delete=models.CASCADE, related_name="user_grants")


class GroupGrant(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Resource, on_delete=models.CASCADE, related_name="group_grants")


class Restriction(models.Model):
    """A role on the resource counts only for those who can also view the source, whose rows it holds."""

    resource = models.ForeignKey(Resource, on_delete=models.CASCADE, related_name="restrictions")
    source = models.ForeignKey(Resource, null=True, on_delete=models.SET_NULL, related_name="+")
    # Once the source is deleted, these are the users who could view it until then.
    former_viewers = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+")
    lifted = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["resource", "source"], name="one_restriction_per_source")]


class Visit(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    resource = models.ForeignKey(Resource, on_delete=models.CASCADE, related_name="visits")
    at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "resource"], name="one_visit_per_user")]


class AuditEntry(models.Model):
    """An entry holds names as text, so that it outlives the user and the resource."""

    at = models.DateTimeField(auto_now_add=True)
    username = models.CharField(max_length=150)
    action = models.CharField(max_length=30)
    resource_id = models.UUIDField(null=True)
    path = models.TextField()
    detail = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "audit log"
