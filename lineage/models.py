from django.db import models

from catalog.models import Resource


class SavedGraph(models.Model):
    """A saved graph stores its nodes, their positions and its branches. What it shows of them is always current."""

    KIND = "graph"

    resource = models.OneToOneField(Resource, primary_key=True, on_delete=models.CASCADE, related_name="saved_graph")
    # The JSON is a lineage.snapshots.GraphSnapshot, with every node under its resource's id.
    snapshot = models.JSONField()
    version = models.PositiveIntegerField(default=1)

    def __str__(self) -> str:
        return self.resource.name
