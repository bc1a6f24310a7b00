from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User

from catalog import resources
from catalog.commands import Report, UserCommand
from common.errors import Conflict, Refused
from exchange import exporting
from exchange.to_code import committing
from repositories import targets
from workbook.access import OpenBranch, open_branch
from workbook.models import Workbook

FILES_NAMED = 20


class Command(UserCommand):
    help = "Exports a workbook to a folder, or as a Python or Java project to a git repository."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", metavar="PATH")
        parser.add_argument("--as", dest="form", choices=["workbook", "python", "java"], required=True)
        parser.add_argument(
            "--to",
            metavar="TARGET",
            required=True,
            help="for a workbook, a folder on disk; otherwise a repository's PATH or file:// URL",
        )
        parser.add_argument(
            "--to-branch", metavar="NAME", help="default: a new branch for Python, and the main branch for Java"
        )
        parser.add_argument("--yes", action="store_true", help="replace files that are there")

    def perform(self, user: User, options: dict[str, Any]) -> Report:
        opened = open_branch(user, resources.resolve(user, options["path"], Workbook.KIND).pk, options["branch"])
        to, branch, replace = options["to"], options["to_branch"], options["yes"]
        if options["form"] == "workbook":
            return _to_folder(opened, to, branch, replace)
        target = targets.from_command(user, to)
        if options["form"] == "python":
            exported, label = committing.export_python(opened, target, None, branch, overwrite=replace), "Left out"
        else:
            plan = committing.plan_java(target, branch)
            if not plan.landing.is_new and not replace:
                _refuse_replacing(plan)
            exported, label = committing.export_java(opened, target, plan.landing), "TODO"
        lines = [f"Committed {exported.commit[:10]} to the branch {exported.branch} of {to}."]
        lines += [f"{label}: {name}. {reason}" for name, reason in exported.missing.items()]
        return Report({"to": to, **asdict(exported)}, "\n".join(lines))


def _to_folder(opened: OpenBranch, folder: str, branch: str | None, replace: bool) -> Report:
    if branch:
        raise Refused("A folder has no branches, so --to-branch does not go with --as workbook.")
    files = exporting.export_files(opened)
    exporting.write_folder(files, Path(folder), replace=replace)
    return Report({"to": folder, "files": sorted(files)}, f"Wrote {len(files)} files to {folder}.")


def _refuse_replacing(plan: committing.JavaPlan) -> None:
    if there := plan.deleted + plan.replaced:
        more = f" and {len(there) - FILES_NAMED:,} more" * (len(there) > FILES_NAMED)
        raise Conflict(
            f"This would replace every file on {plan.landing.branch}: {', '.join(there[:FILES_NAMED])}{more}. "
            "Pass --yes to do so, or name a new branch with --to-branch."
        )
