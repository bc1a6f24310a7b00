from uuid import UUID

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from ninja import Field, Query, Router, Schema

from catalog.api.base import Request
from catalog.api.files import NewFolder, ResourceLink, Text
from catalog.models import Resource
from live import changes
from live.views import live_view
from repositories import branching, browsing, editing, hosting

router = Router(tags=["repositories"])


class RepositorySearch(Schema):
    search: Text = ""


class GitLogQuery(Schema):
    at: Text
    page: int = Field(1, ge=1, le=10**6)


class RepositoryChoice(Schema):
    id: UUID
    name: str
    path: str


class GitTip(Schema):
    branch: Text
    tip: Text


class GitMerge(GitTip):
    into_tip: Text


class GitEdit(Schema):
    base: Text = Field(description="The id of the commit that the edit started from")
    old_path: str | None = Field(description="The file in that commit, or null to add one")
    path: str | None = Field(description="Where the file is afterwards, or null to delete it")
    text: str | None = Field(None, description="The whole text. Without it, the content stays")
    message: str = Field(max_length=browsing.MAX_BODY)
    branch: Text
    is_new_branch: bool = False


@router.get("/repositories", response=list[RepositoryChoice])
def search_writable_repositories(request: Request, query: Query[RepositorySearch]) -> list[RepositoryChoice]:
    found = hosting.search_writable(request.auth, query.search)
    return [RepositoryChoice(id=resource.pk, name=resource.name, path=path) for resource, path in found]


@router.post("/repositories", response=ResourceLink)
def create_repository(request: Request, body: NewFolder) -> Resource:
    return hosting.create_repository(request.auth, body.name, body.folder_id)


@router.get("/repositories/{id}", response=browsing.GitRepository)
@live_view
def get_repository(request: Request, id: UUID) -> browsing.GitRepository:
    changes.only_about(id)
    return browsing.open_repository(request.auth, id)


@router.get("/repositories/{id}/files", response=browsing.GitPlace)
def get_repository_place(request: Request, id: UUID, at: Query[Text], path: str = "") -> browsing.GitPlace:
    return browsing.look_at(request.auth, id, at, path)


@router.get("/repositories/{id}/blobs/{blob}", response=browsing.GitContent)
def get_repository_blob(request: Request, id: UUID, blob: str) -> browsing.GitContent:
    return browsing.read_text(request.auth, id, blob)


@router.get("/repositories/{id}/blobs/{blob}/download")
def download_repository_blob(request: Request, id: UUID, blob: str, name: Query[Text]) -> HttpResponse:
    content = browsing.read_bytes(request.auth, id, blob)
    headers = {"Content-Disposition": content_disposition_header(True, "".join(filter(str.isprintable, name)))}
    return HttpResponse(content, content_type="application/octet-stream", headers=headers)


@router.get("/repositories/{id}/commits", response=browsing.GitLog)
def list_repository_commits(request: Request, id: UUID, query: Query[GitLogQuery]) -> browsing.GitLog:
    return browsing.list_commits(request.auth, id, query.at, query.page)


@router.post("/repositories/{id}/commits", response=browsing.GitCommit)
def commit_repository_file(request: Request, id: UUID, body: GitEdit) -> browsing.GitCommit:
    edit = editing.Edit(body.base, body.old_path, body.path, body.text)
    return editing.commit(request.auth, id, edit, body.message, body.branch, is_new_branch=body.is_new_branch)


@router.get("/repositories/{id}/commits/{commit}", response=browsing.GitCommitChanges)
def get_repository_commit(request: Request, id: UUID, commit: str) -> browsing.GitCommitChanges:
    return browsing.open_commit(request.auth, id, commit)


@router.post("/repositories/{id}/commits/{commit}/revert", response=browsing.GitCommit)
def revert_repository_commit(request: Request, id: UUID, commit: str, body: GitTip) -> browsing.GitCommit:
    return branching.revert(request.auth, id, commit, body.branch, body.tip)


@router.get("/repositories/{id}/review", response=branching.GitReview)
def review_repository_branch(request: Request, id: UUID, branch: Query[Text]) -> branching.GitReview:
    return branching.review(request.auth, id, branch)


@router.post("/repositories/{id}/merge", response=browsing.GitCommit)
def merge_repository_branch(request: Request, id: UUID, body: GitMerge) -> browsing.GitCommit:
    return branching.merge(request.auth, id, body.branch, body.tip, body.into_tip)


@router.post("/repositories/{id}/delete-branch", response={204: None})
def delete_repository_branch(request: Request, id: UUID, body: GitTip) -> None:
    branching.delete_branch(request.auth, id, body.branch, body.tip)
