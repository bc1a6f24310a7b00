from django.db import models

from catalog.models import Dataset


class ImportedOutput(models.Model):
    """The rid that a saved node's dataset had in an export, by which other exports read it."""

    dataset = models.OneToOneField(Dataset, primary_key=True, on_delete=models.CASCADE, related_name="+")
    rid = models.CharField(max_length=200, db_index=True)
