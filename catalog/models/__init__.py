from catalog.models.datasets import MASTER, SCRATCH_PREFIX, Dataset, DatasetBranch, Transaction
from catalog.models.files import DataFile, Growth
from catalog.models.resources import Ancestry, AuditEntry, GroupGrant, Resource, Restriction, UserGrant, Visit

__all__ = [
    "MASTER",
    "SCRATCH_PREFIX",
    "Ancestry",
    "AuditEntry",
    "DataFile",
    "Dataset",
    "DatasetBranch",
    "GroupGrant",
    "Growth",
    "Resource",
    "Restriction",
    "Transaction",
    "UserGrant",
    "Visit",
]
