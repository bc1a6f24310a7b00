"""The library saves and finds templates, and adds them to workbooks."""

import re
from collections.abc import Sequence
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from catalog import permissions, resources
from catalog.models import Resource
from catalog.permissions import Role
from common.errors import Conflict, NotFound
from database.searching import search_pattern
from workbook import editing
from workbook.access import open_branch
from workbook.editing import Edited
from workbook.revisions import BranchPast
from workbook.templating import instances, placing, rendering
from workbook.templating.builtin import BUILT_IN
from workbook.templating.definition import TemplateContent
from workbook.templating.models import TemplateVersion
from workbook.templating.placing import Release

MAX_FOUND = 200


@transaction.atomic
def create_template(user: User, title: str, folder_id: UUID | str, content: TemplateContent) -> Release:
    return _add_version(user, resources.create(user, TemplateVersion.KIND, title, folder_id), 1, content)


@transaction.atomic
def save_version(user: User, template_id: UUID, content: TemplateContent, based_on: int) -> Release:
    resource = permissions.require(user, Role.EDITOR, template_id, TemplateVersion.KIND)
    latest = open_template(user, template_id)
    if latest.version != based_on:
        raise Conflict(f"Version {latest.version} of {resource} was saved since you opened it.")
    if latest.content == content:
        return latest
    resource.save(update_fields=["updated_at"])
    return _add_version(user, resource, latest.version + 1, content)


def open_template(user: User, template_id: UUID, version: int | None = None) -> Release:
    """Returns the given version of a template, or else its latest."""
    built_in = BUILT_IN.get(template_id)
    if built_in and version in (None, built_in.version):
        return built_in
    versions = versions_of(user, template_id)
    found = (versions if version is None else versions.filter(number=version)).first()
    if found is None:
        raise NotFound(f"This template has no version {version}.")
    return _release(found)


def versions_of(user: User, template_id: UUID) -> QuerySet[TemplateVersion]:
    resource = permissions.require(user, Role.VIEWER, template_id, TemplateVersion.KIND)
    return resource.template_versions.select_related("resource", "author").order_by("-number")


def search(user: User, text: str) -> list[Release]:
    """Finds templates with every word in the title, description, a tag or an author's name, latest change first."""
    versions = TemplateVersion.objects.filter(resource=OuterRef("resource"))
    found = TemplateVersion.objects.filter(resource__in=permissions.allowed(user).filter(kind=TemplateVersion.KIND))
    found = found.exclude(Exists(versions.filter(number__gt=OuterRef("number"))))
    words = text.split()
    for word in words:
        by_author = Exists(versions.filter(author__username__icontains=word))
        found = found.filter(Q(resource__name__icontains=word) | Q(keywords__icontains=word) | by_author)
    saved = found.select_related("resource", "author").order_by("-created_at")[:MAX_FOUND]
    return [
        *map(_release, saved),
        *(
            release
            for release in BUILT_IN.values()
            if all(re.search(search_pattern(word), f"{release.title} {_keywords(release.content)}") for word in words)
        ),
    ]


@transaction.atomic
def use_template(
    user: User,
    workbook_id: UUID,
    branch: str,
    template_id: UUID,
    parents: Sequence[str] = (),
    at: tuple[int, int] | None = None,
) -> Edited:
    opened = open_branch(user, workbook_id, branch, Role.EDITOR)
    release = open_template(user, template_id)
    graph = placing.add(opened.graph, release, parents, at, BranchPast(opened.branch, user).inputs_of)
    return editing.commit_arrivals(opened, graph, f"Added the template {release.title}", [])


@transaction.atomic
def change_version(user: User, workbook_id: UUID, branch: str, node_id: str, version: int) -> Edited:
    opened = open_branch(user, workbook_id, branch, Role.EDITOR)
    node = opened.graph.node(node_id)
    release = open_template(user, instances.pin_of(node).id, version)
    notices: list[str] = []
    graph = placing.update(opened.graph, node_id, release, notices, BranchPast(opened.branch, user).inputs_of)
    return editing.commit_arrivals(opened, graph, f"Updated {node.name} to version {version}", notices)


def _add_version(user: User, resource: Resource, number: int, content: TemplateContent) -> Release:
    rendering.check(content)
    stored = content.model_dump(mode="json")
    return _release(
        resource.template_versions.create(number=number, content=stored, keywords=_keywords(content), author=user)
    )


def _keywords(content: TemplateContent) -> str:
    return " ".join([content.description, *content.tags]).lower()


def _release(version: TemplateVersion) -> Release:
    author = version.author.username if version.author else ""
    content = TemplateContent.model_validate(version.content)
    return Release(version.resource_id, version.resource.name, version.number, content, author, version.created_at)
