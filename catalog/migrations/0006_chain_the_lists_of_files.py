"""Each transaction's list of files becomes a chain, which it shares with those that list the same files first."""

from typing import Any
from uuid import UUID

import pyarrow as pa
from django.conf import settings
from django.db import migrations

from table_queries.ranges import rows_and_ranges


def chain_all(apps: Any, _: Any) -> None:
    for dataset in list(apps.get_model("catalog", "Dataset").objects.values_list("pk", flat=True)):
        _chain(apps, dataset)


def _chain(apps: Any, dataset: UUID) -> None:
    transactions, data_file, growth = (apps.get_model("catalog", it) for it in ("Transaction", "DataFile", "Growth"))
    links: dict[tuple[int, str], int] = {}
    made: list[Any] = [None]
    contents: dict[UUID, tuple[str, int]] = {}
    appends = []
    # A long chain of appends lists many files, so one transaction is in memory at a time.
    for pk in list(transactions.objects.filter(dataset=dataset).values_list("pk", flat=True)):
        version = transactions.objects.defer("provenance").get(pk=pk)
        end = 0
        for file in () if version.expired_at else version.files:
            if (key := (end, file["path"])) not in links:
                facts = _table_facts(file["path"]) if version.columns is not None else {"name": file["name"]}
                facts |= {name: file[name] for name in ("path", "size", "sha256")}
                links[key] = len(made)
                made.append(data_file.objects.create(dataset_id=dataset, previous_id=made[end], **facts).pk)
            end = links[key]
        own = f"{pk}/"
        transactions.objects.filter(pk=pk).update(
            last_file=made[end],
            file_count=len(version.files),
            size=sum(file["size"] for file in version.files),
            added_size=sum(file["size"] for file in version.files if file["path"].startswith(own)),
        )
        contents[pk] = version.content_hash, len(version.files) if version.row_count is None else version.row_count
        if version.kind == "append" and version.previous_id:
            appends.append((version.content_hash, version.previous_id))
    growth.objects.bulk_create(
        growth(dataset_id=dataset, content_hash=later, base_hash=earlier, base_count=count)
        for later, earlier, count in {(later, *contents[previous]) for later, previous in appends}
        if later != earlier
    )


def _table_facts(path: str) -> dict[str, Any]:
    try:
        rows, ranges = rows_and_ranges(settings.HOME / "data" / path)
    except (pa.ArrowException, OSError, UnicodeError):
        # A damaged file must not keep the home from opening. `flintbook verify` names it.
        return {}
    return {"row_count": rows, "ranges": ranges}


class Migration(migrations.Migration):
    dependencies = [("catalog", "0005_chains_of_files")]

    operations = [migrations.RunPython(chain_all)]
