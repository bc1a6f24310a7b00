from argparse import ArgumentParser
from typing import Any, get_args
from uuid import UUID

from django.contrib.auth.models import User

from builds.models import Build, JobSpec
from builds.planning import batch
from builds.planning.batch import BuildRequest, Entry
from builds.planning.planner import Strategy
from builds.waiting import BuildCommand
from catalog import resources
from catalog.commands import Report
from catalog.models import Resource
from common.errors import NotFound, Refused
from workbook.access import default_fallbacks
from workbook.models import Workbook


class Command(BuildCommand):
    help = "Builds datasets in a batch build, and waits for it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", metavar="PATH", nargs="+", help="a dataset, or a workbook for all its saved nodes")
        parser.add_argument("--strategy", choices=get_args(Strategy), default="ancestors")
        parser.add_argument("--force", action="store_true", help="also build what is up to date")
        parser.add_argument("--dry-run", action="store_true", help="show the plan and build nothing")
        parser.add_argument("--plan", metavar="ID", help="build only if this is still the plan, as --dry-run named it")
        parser.add_argument(
            "--fallback", metavar="BRANCH", action="append", help="in order (default: the branch's ancestors)"
        )

    def submit(self, user: User, options: dict[str, Any]) -> Build | Report:
        named = [resources.resolve(user, path, Resource.DATASET, Workbook.KIND) for path in options["paths"]]
        branch = options["branch"]
        fallbacks = options["fallback"] or default_fallbacks(user, [resource.pk for resource in named], branch)
        if fallbacks is None:
            raise NotFound(f"No workbook behind these has a branch named {branch}. To build on it, name a --fallback.")
        if len(fallbacks) > batch.MAX_FALLBACKS:
            raise Refused(f"A build can have at most {batch.MAX_FALLBACKS} fallbacks.")
        datasets = [dataset for resource in named for dataset in _datasets(resource, [branch, *fallbacks])]
        request = BuildRequest(
            datasets=datasets, strategy=options["strategy"], force=options["force"], branch=branch, fallbacks=fallbacks
        )
        entries = batch.preview(user, request)
        for entry in entries:
            if entry.status == "blocked":
                self.stderr.write(f"{entry.name} is left out. {entry.reason}")
        return _plan(entries) if options["dry_run"] else batch.start(user, request, options["plan"])


def _datasets(resource: Resource, branches: list[str]) -> list[UUID]:
    if resource.kind == Resource.DATASET:
        return [resource.pk]
    has = set(resource.workbook.branches.filter(name__in=branches).values_list("name", flat=True))
    branch = next((name for name in branches if name in has), branches[0])
    saved = list(JobSpec.objects.filter(source=resource, branch=branch).values_list("output", flat=True))
    if not saved:
        raise Refused(f"{resource} has no saved node on {branch}.")
    return saved


def _plan(entries: list[Entry]) -> Report:
    listed = [entry for entry in entries if entry.status != "blocked"]
    never_ran = dict.fromkeys(["module", "createdAt", "startedAt", "finishedAt", "error", "versions"]) | {
        "isInteractive": False
    }
    jobs = [{"name": entry.spec.name, "status": entry.status, "reason": entry.reason} | never_ran for entry in listed]
    plan = batch.plan_id(entries)
    lines = [f"{entry.spec.name}: {entry.status}. {entry.reason}" for entry in listed]
    text = "\n".join([*lines, f"To build exactly this, pass --plan {plan}"])
    return Report({"status": "planned", "plan": plan, "jobs": jobs}, text)
