import itertools

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from django.contrib.auth.models import User

from catalog import datasets, resources


@pytest.fixture
def parquet(tmp_path):
    """parquet(table or dict, **write options): the path of a new file."""
    numbers = itertools.count()

    def write(table, **options):
        path = tmp_path / f"{next(numbers)}.parquet"
        pq.write_table(pa.table(table), path, **options)
        return path

    return write


@pytest.fixture
def owner(db):
    return User.objects.create(username="olive")


@pytest.fixture
def dataset(owner):
    return datasets.create_dataset(owner, "flights", resources.create_project(owner, "Travel").pk)
