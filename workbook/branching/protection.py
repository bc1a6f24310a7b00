"""Branches are protected here, and guards close the ways around that protection that lie outside the editor."""

from collections.abc import Iterable, Sequence
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from builds.jobs import queue
from builds.models import UNFINISHED, Build, Job, JobSpec
from builds.specs import Output, Spec, datasets_of
from catalog import permissions, resources
from catalog.models import SCRATCH_PREFIX, Resource
from catalog.permissions import Role
from common.errors import Forbidden, Refused
from runtime.protocol import Plan
from workbook import outputs
from workbook.access import open_branch, require_runnable
from workbook.graph.model import Graph
from workbook.models import Branch


@transaction.atomic
def protect(user: User, workbook_id: UUID, name: str, *, protected: bool, allows_runs: bool = False) -> Branch:
    opened = open_branch(user, workbook_id, name, Role.OWNER)
    workbook, branch = opened.workbook, opened.branch
    allows_runs = protected and allows_runs
    if (branch.protected, branch.runs_while_protected) == (protected, allows_runs):
        return branch
    branch.protected, branch.runs_while_protected = protected, allows_runs
    check_imports(branch, opened.graph)
    branch.save(update_fields=["protected", "runs_while_protected"])
    dataset_branches = outputs.dataset_branches_of(workbook, name)
    dataset_branches.update(protected=protected)
    if protected:
        _cancel_barred_jobs(branch)
    detail = f"{name}, with Run {'on' if allows_runs else 'off'}" if protected else name
    resources.audit(user, "protect" if protected else "unprotect", workbook.resource, detail)
    return branch


def check_imports(branch: Branch, graph: Graph) -> None:
    """Refuses a protected branch's imports from unrelated branches, through which other users could feed it."""
    accepted = (None, branch.name, *branch.fallbacks())
    for node in graph.nodes.values():
        if branch.protected and node.branch not in accepted:
            raise Refused(
                f"{node.name} is read from the branch {node.branch}, but a protected branch reads only itself and "
                "its ancestors. Set the import's branch back to automatic."
            )


def guard_build(build: Build, specs: Sequence[Spec]) -> None:
    branch, fallbacks, interactive = build.branch, build.fallbacks, build.interactive
    if branch.startswith(SCRATCH_PREFIX) and not interactive:
        raise Refused(f"A branch's name can't start with {SCRATCH_PREFIX}")
    for protected in Branch.objects.filter(workbook__in={spec.source for spec in specs}, name=branch, protected=True):
        if any(_needs_run(build, spec.plan) for spec in specs):
            require_runnable(protected)
        for foreign in _foreign(protected, fallbacks):
            raise Forbidden(f"{branch} is protected in {protected.workbook}, so it can't fall back on {foreign}.")
        logic = _logic_of(protected)
        for spec in specs:
            if spec.source == protected.workbook_id and _differs(logic, spec.outputs, spec.logic.fingerprint):
                raise Forbidden(f"{branch} is protected, so {spec.name} can't be built on it with other logic.")


def guard_trashing(resource: Resource, user: User) -> None:
    # A workbook that the user can't even see must not pin a dataset in their folder for ever.
    for branch in _protecting(resource).filter(workbook__resource__in=permissions.allowed(user)):
        raise Forbidden(f"{resource} can't go to the trash while {branch} is protected in {branch.workbook}.")


def guard_relocating(resource: Resource, user: User) -> None:
    """Lets only an owner move or rename a protected dataset, since another dataset could then take its path."""
    specs = JobSpec.objects.filter(output__in=resource.descendant_links.values("descendant"))
    saving = Exists(specs.filter(source=OuterRef("workbook"), branch=OuterRef("name")))
    for branch in Branch.objects.filter(saving, protected=True):
        if not permissions.may(user, Role.OWNER, branch.workbook_id):
            what = resource if resource.kind == Resource.DATASET else f"A dataset in {resource}"
            raise Forbidden(f"{what} is protected on {branch}, so only its workbook's owner can move or rename it.")


def _protecting(resource: Resource) -> QuerySet[Branch]:
    """Returns the protected branches of a workbook, or those on which a dataset is saved."""
    saved_on = JobSpec.objects.filter(output=resource.pk).values("branch")
    of_output = Q(workbook__resource__produced=resource.pk, name__in=saved_on)
    return Branch.objects.filter(Q(workbook=resource.pk) | of_output, protected=True)


def _needs_run(build: Build, plan: Plan) -> bool:
    """A test changes nothing, so it also runs where Run is off."""
    return build.interactive and not plan.test


def _foreign(branch: Branch, fallbacks: Iterable[str]) -> set[str]:
    return set(fallbacks) - {branch.name, *branch.fallbacks()}


def _logic_of(branch: Branch) -> dict[UUID, str]:
    return dict(
        JobSpec.objects.filter(source=branch.workbook_id, branch=branch.name).values_list("output", "fingerprint")
    )


def _differs(logic: dict[UUID, str], outputs: Iterable[Output], fingerprint: str) -> bool:
    return any(logic.get(dataset) != fingerprint for dataset in datasets_of(outputs))


def _cancel_barred_jobs(branch: Branch) -> None:
    """Cancels the jobs that were accepted earlier and would be refused now."""
    logic = _logic_of(branch)
    jobs = Job.objects.filter(source=branch.workbook_id, build__branch=branch.name, status__in=UNFINISHED)
    barred = [
        job.pk
        for job in jobs.select_related("build").defer("logic")
        if (not branch.runs_while_protected and _needs_run(job.build, job.read_plan()))
        or _foreign(branch, job.build.fallbacks)
        or _differs(logic, job.read_outputs(), job.fingerprint)
    ]
    queue.request_cancel(Job.objects.filter(pk__in=barred))
