from argparse import ArgumentParser
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.core.management import CommandError
from django.db import transaction

from builds.models import Build, Status
from builds.waiting import BuildCommand
from catalog import dependents, resources
from catalog.commands import Report
from catalog.permissions import Role
from common.errors import Conflict, Refused
from workbook.access import open_branch
from workbook.branching import branches, merging, previews, protection, reports
from workbook.models import Workbook

ACTIONS = ["create", "protect", "unprotect", "preview", "merge", "update", "delete"]


class Command(BuildCommand):
    help = "Creates a branch from --branch, protects it, previews or makes its merge with its parent, or deletes it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("workbook", metavar="WORKBOOK")
        parser.add_argument("action", choices=ACTIONS)
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--allow-run", action="store_true", help="with protect: leave Run on")
        parser.add_argument("--dry-run", action="store_true", help="with delete: only say what depends on it")
        parser.add_argument("--from-parent", action="store_true", help="with preview: of an update, not of a merge")
        parser.add_argument("--reviewed", metavar="VERSION", help="with merge or update: only what preview showed")
        parser.add_argument("--anyway", action="store_true", help="with merge or update: although a node failed")

    def perform(self, user: User, options: dict[str, Any]) -> Report:
        workbook = resources.resolve(user, options["workbook"], Workbook.KIND).pk
        action, name = options["action"], options["name"]
        if options["dry_run"] and action != "delete":
            raise Refused("--dry-run goes with delete. A merge is tried with preview.")
        if action == "create":
            branches.create(user, workbook, options["branch"], name)
            return Report({"branch": name, "parent": options["branch"]}, f"Created {name} from {options['branch']}.")
        if action == "delete":
            return self._delete(user, workbook, name, dry_run=options["dry_run"])
        if action in ("protect", "unprotect"):
            protected = action == "protect"
            protection.protect(user, workbook, name, protected=protected, allows_runs=options["allow_run"])
            return Report({"branch": name, "protected": protected}, f"{name} is {action}ed.")
        if action == "preview":
            return self._preview(user, workbook, name, into_parent=not options["from_parent"])
        return self._merge(user, workbook, name, options)

    def _delete(self, user: User, workbook: UUID, name: str, *, dry_run: bool) -> Report:
        open_branch(user, workbook, name, Role.EDITOR)
        readers = dependents.find(user, [workbook], name)
        if not dry_run:
            branches.delete(user, workbook, name)
        lines = readers.lines()
        text = [f"{'Would delete' if dry_run else 'Deleted'} {name}.", *["What depends on it:"] * bool(lines), *lines]
        return Report({"branch": name, "readers": readers.model_dump()}, "\n".join(text))

    def _preview(self, user: User, workbook: UUID, name: str, *, into_parent: bool) -> Report:
        with transaction.atomic():
            merge = previews.preview(user, workbook, name, into_parent=into_parent)
            build = previews.run_affected(user, merge.pk)
        self._run(build, may_fail=True)
        return reports.of_preview(previews.open_live(user, merge.pk))

    def _merge(self, user: User, workbook: UUID, name: str, options: dict[str, Any]) -> Report:
        into_parent, anyway = options["action"] == "merge", options["anyway"]
        preview = f"`branch WORKBOOK preview {name}{'' if into_parent else ' --from-parent'}`"
        try:
            merge = merging.merge_now(
                user,
                workbook,
                name,
                into_parent=into_parent,
                reviewed=options["reviewed"],
                anyway=anyway,
                wait=lambda build: self._run(build, may_fail=anyway),
            )
        except previews.Unseen as refusal:
            raise Conflict(f"{refusal}\n{preview} shows it as it is now, and gives the value for --reviewed.") from None
        except merging.Failing as refusal:
            raise Conflict(f"{refusal}\n{preview} runs it again, and --anyway merges it as it is.") from None
        return reports.of_merge(user, merge)

    def _run(self, build: Build, *, may_fail: bool) -> None:
        report = self._wait_for(build)
        if build.status == Status.CANCELED or (report.failed and not may_fail):
            raise CommandError(f"{report.text} Nothing was merged.")
        if report.failed:
            self.stderr.write(report.text, style_func=str)
