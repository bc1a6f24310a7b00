"""Workbooks and merge requests can depend on files, and these functions find the ones that do."""

from collections import defaultdict
from collections.abc import Iterator
from uuid import UUID

from builds.environments.models import EnvironmentPin
from catalog import permissions
from catalog.dependents import Subject, Thing, Use
from workbook.graph.model import WorkbookSettings
from workbook.models import IS_NAMED, Branch, ItemVersion, Merge, Revision, Workbook


def importers(subject: Subject) -> Iterator[Use]:
    """Yields the workbooks' imports of the datasets on every branch, whether or not a saved node reads them."""
    stored = ItemVersion.objects.filter(dataset__in=subject.datasets)
    imports: dict[UUID, dict[int, tuple[UUID, str | None]]] = defaultdict(dict)
    for pk, workbook, content in stored.values_list("pk", "workbook", "content"):
        imports[workbook][pk] = UUID(content["dataset"]), content.get("branch")
    branches = Branch.objects.select_related("head").filter(workbook__in=imports)
    by_id = {branch.pk: branch for branch in branches}
    # With each branch's parent at hand, its fallbacks take no query.
    for branch in by_id.values():
        branch.parent = by_id[branch.parent_id] if branch.parent_id else None
    heads = Revision.versions_of([branch.head for branch in by_id.values()])
    for branch in by_id.values():
        versions = imports[branch.workbook_id]
        for dataset, picked in (versions[pk] for pk in heads[branch.head_id].values() if pk in versions):
            if not branch.is_scratch and subject.is_read_on([picked] if picked else [branch.name, *branch.fallbacks()]):
                yield Use(branch.workbook_id, "Imports", dataset, branch.name)


def users_of_shared_code(subject: Subject) -> Iterator[Use]:
    """Yields the branches whose environment names one of the repositories."""
    if subject.branch:
        return
    pinned = EnvironmentPin.objects.filter(pin__repository__in=subject.files)
    repositories = defaultdict(set)
    for environment, repository in pinned.values_list("environment", "pin__repository"):
        repositories[environment].add(repository)
    stored = ItemVersion.objects.filter(environment__in=pinned.values("environment"))
    environments = dict(stored.values_list("pk", "environment"))
    branches = Branch.objects.select_related("head").filter(IS_NAMED, workbook__in=stored.values("workbook"))
    heads = Revision.versions_of([branch.head for branch in branches])
    for branch in branches:
        environment = environments.get(heads[branch.head_id].get(WorkbookSettings().id, 0), "")
        for repository in repositories[environment]:
            yield Use(branch.workbook_id, "Uses the shared code of", repository, branch.name)


def output_folders(subject: Subject) -> Iterator[Use]:
    for workbook, folder in Workbook.objects.filter(output_folder__in=subject.files).values_list("pk", "output_folder"):
        yield Use(workbook, "Saves its datasets in", folder)


def merge_requests(subject: Subject) -> Iterator[Use]:
    requests = Merge.objects.filter(workbook__in=subject.files, status=Merge.Status.REQUESTED)
    known = permissions.allowed(subject.user, with_trash=True).filter(pk__in=requests.values("workbook"))
    viewable = set(known.values_list("pk", flat=True))
    for merge in requests.select_related("author"):
        if subject.is_read_on([merge.source_name, merge.target_name]):
            thing = Thing("merge_request", merge.pk, merge.title, f"/merges/{merge.pk}", merge.workbook_id in viewable)
            yield Use(thing, f"{merge.author or 'Someone'} asks to merge {merge} in", merge.workbook_id)
