from django.conf import settings
from django.db import models

from catalog.models import Resource


class TemplateVersion(models.Model):
    """A template is a resource with at least one version. A version never changes."""

    KIND = "template"

    resource = models.ForeignKey(Resource, on_delete=models.CASCADE, related_name="template_versions")
    number = models.PositiveIntegerField()
    content = models.JSONField()
    # The keywords are the template's description and tags, in lower case.
    keywords = models.TextField()
    author = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["resource", "number"], name="one_template_version_per_number")]
