from django.db import models

from catalog.models import Dataset


class ImportedOutput(models.Model):
    """A saved node's dataset had this rid in an export, and other exports read the dataset by it."""

    dataset = models.OneToOneField(Dataset, primary_key=True, on_delete=models.CASCADE, related_name="+")
    rid = models.CharField(max_length=200, db_index=True)
