from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from catalog import resources
from catalog.commands import Report, UserCommand
from workbook import revisions
from workbook.branching import branches, merging, protection
from workbook.models import Workbook


class Command(UserCommand):
    help = (
        "Creates a branch from --branch, protects it, merges it into its parent, updates it from there, or deletes it."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("workbook", metavar="WORKBOOK")
        parser.add_argument("action", choices=["create", "protect", "unprotect", "merge", "update", "delete"])
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--allow-run", action="store_true", help="with protect: leave Run on")

    def perform(self, user: User, options: dict[str, Any]) -> Report:
        workbook = resources.resolve(user, options["workbook"], Workbook.KIND).pk
        action, name = options["action"], options["name"]
        if action == "create":
            branches.create(user, workbook, options["branch"], name)
            return Report({"branch": name, "parent": options["branch"]}, f"Created {name} from {options['branch']}.")
        if action == "delete":
            branches.delete(user, workbook, name)
            return Report({"branch": name}, f"Deleted {name}.")
        if action in ("protect", "unprotect"):
            protected = action == "protect"
            protection.protect(user, workbook, name, protected=protected, allows_runs=options["allow_run"])
            return Report({"branch": name, "protected": protected}, f"{name} is {action}ed.")
        merge = merging.merge_now(user, workbook, name, into_parent=action == "merge")
        nodes = revisions.load(merge.result).nodes
        adopted = [nodes[key].name for key in merge.adopted]
        value = {"merge": merge.pk, "source": merge.source_name, "target": merge.target_name, "adopted": adopted}
        return Report(value, f"Merged {merge}" + (f", with the data of {', '.join(adopted)}." if adopted else "."))
