from uuid import uuid4

from repositories import browsing, hosting, targets
from tests.access.world import SECRET, Call, routes


def repository(w):
    return hosting.create_repository(w.owner, f"{SECRET} code", w.project.pk).pk


def call(w, least, body=None, query=None, **path):
    return Call(least, {"id": w.once(repository), **path}, body, query or {})


def new_branch(w):
    """Git is not rolled back after a call, so each caller gets a branch of their own."""
    target, name = targets.by_id(w.owner, w.once(repository)), f"{SECRET}-{uuid4().hex}"
    master = target.branches()["master"]
    tip = target.commit({name: SECRET}, SECRET, branch=name, base="master", tip=master, replace=False)
    return {"branch": name, "tip": tip, "into_tip": master}


def readme(w):
    return browsing.look_at(w.owner, w.once(repository), "master", "README.md").entry.id


def revert(w):
    branch = new_branch(w)
    return call(w, "editor", branch, commit=branch["tip"])


def add_file(w):
    branch = new_branch(w)
    body = {"base": branch["tip"], "old_path": None, "path": "a.py", "message": "Add", "branch": branch["branch"]}
    return call(w, "editor", body)


routes(
    {
        "GET /repositories": lambda w: call(w, "stranger"),
        "POST /repositories": lambda w: Call("editor", body={"name": "New", "folder_id": w.project.pk}),
        "GET /repositories/{id}": lambda w: call(w, "viewer"),
        "GET /repositories/{id}/files": lambda w: call(w, "viewer", query={"at": "master"}),
        "GET /repositories/{id}/blobs/{blob}": lambda w: call(w, "viewer", blob=readme(w)),
        "GET /repositories/{id}/blobs/{blob}/download": lambda w: call(
            w, "viewer", query={"name": "a"}, blob=readme(w)
        ),
        "GET /repositories/{id}/commits": lambda w: call(w, "viewer", query={"at": "master"}),
        "POST /repositories/{id}/commits": add_file,
        "GET /repositories/{id}/commits/{commit}": lambda w: call(w, "viewer", commit=w.once(new_branch)["tip"]),
        "POST /repositories/{id}/commits/{commit}/revert": revert,
        "GET /repositories/{id}/review": lambda w: call(w, "viewer", query={"branch": w.once(new_branch)["branch"]}),
        "POST /repositories/{id}/merge": lambda w: call(w, "editor", new_branch(w)),
        "POST /repositories/{id}/delete-branch": lambda w: call(w, "editor", new_branch(w)),
    }
)
