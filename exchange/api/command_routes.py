"""The commands that import and export name workbooks and repositories by their paths, and create what is missing."""

from typing import Literal
from uuid import UUID

from ninja import Router, Schema
from pydantic import Base64Bytes

from accounts.home_key import has_home_key
from catalog.api.base import Request
from catalog.models import MASTER
from common.errors import Conflict, Forbidden
from exchange import archives, importing
from exchange.to_code import committing
from repositories import targets
from workbook.access import open_branch

router = Router(tags=["import and export"])

FILES_NAMED = 20


class PathImportIn(Schema):
    # The archive is a zip of a folder, with one export in it or below it.
    archive: Base64Bytes
    path: str
    branch: str = MASTER
    # Each binding maps the alias of an input to a dataset's path.
    bindings: dict[str, str] = {}


class PathImportOut(Schema):
    id: UUID
    nodes: int
    unbound: list[str]
    notes: list[str]


class CodeExportIn(Schema):
    language: Literal["python", "java"]
    # `to` is a repository's path. A command on the server's own home may give a file:// URL instead.
    to: str
    to_branch: str | None = None
    replace: bool = False


@router.post("/paths/imports", response=PathImportOut)
def import_to_path(request: Request, body: PathImportIn) -> PathImportOut:
    """Creates the workbook, or replaces the graph of its branch."""
    with archives.unpacked(body.archive) as folder:
        imported = importing.import_workbook(request.auth, folder, body.path, body.branch, body.bindings)
    opened, unbound = imported.opened, [node.name for node in imported.placeholders]
    return PathImportOut(id=opened.workbook.pk, nodes=len(opened.graph.nodes), unbound=unbound, notes=imported.notes)


@router.post("/workbooks/{id}/code-export", response=committing.Exported)
def export_code(request: Request, id: UUID, body: CodeExportIn, branch: str = MASTER) -> committing.Exported:
    opened = open_branch(request.auth, id, branch)
    if body.to.startswith(targets.LOCAL) and not has_home_key(request):
        raise Forbidden("A token can't write to a file:// URL. Export to a repository's PATH, and clone that with git.")
    target = targets.from_command(request.auth, body.to)
    if body.language == "python":
        return committing.export_python(opened, target, None, body.to_branch, overwrite=body.replace)
    plan = committing.plan_java(target, body.to_branch)
    if not plan.landing.is_new and not body.replace:
        _refuse_replacing(plan)
    return committing.export_java(opened, target, plan.landing)


def _refuse_replacing(plan: committing.JavaPlan) -> None:
    if there := plan.deleted + plan.replaced:
        more = f" and {len(there) - FILES_NAMED:,} more" * (len(there) > FILES_NAMED)
        raise Conflict(
            f"This would replace every file on {plan.landing.branch}: {', '.join(there[:FILES_NAMED])}{more}. "
            "Pass --yes to do so, or name a new branch with --to-branch."
        )
