from tests.access.world import SECRET, Call, routes
from workbook import editing
from workbook.branching import branches, merging, previews
from workbook.graph.edits.text import SetText

DEV = {"branch": "dev"}


def rewrite(w, branch):
    code = w.workbook["node"].code
    text = code.replace("return", f"return '{branch}' +")
    editing.edit(w.owner, w.workbook.id, branch, [SetText(op="set_text", id="node", text=text, base=code)])


def forked(w):
    branches.create(w.owner, w.workbook.id, "master", "dev")
    rewrite(w, "dev")
    return w.workbook.id


def previewed(w):
    return previews.preview(w.owner, w.once(forked), "dev")


def requested(w):
    return merging.request(w.users["editor"], w.once(previewed).pk, SECRET)


def merged(w):
    return merging.merge_now(w.owner, w.once(forked), "dev")


def conflicting(w):
    w.once(forked)
    rewrite(w, "master")
    return previewed(w)


def on_workbook(least, body=None, query=None):
    return lambda w: Call(least, {"id": w.once(forked)}, body, query or {})


def on(merge, least, body=lambda merge: None):
    return lambda w: Call(least, {"id": w.once(merge).pk}, body(w.once(merge)))


def as_seen(merge):
    return {"version": merge.version}


def resolution(merge):
    return {"key": previews.outcome(merge)[1][0].key, "resolution": {"side": "theirs"}}


routes(
    {
        "GET /workbooks/{id}/branches": on_workbook("viewer"),
        "POST /workbooks/{id}/branches": on_workbook("editor", {"name": "other"}),
        "DELETE /workbooks/{id}/branches": on_workbook("editor", query=DEV),
        "PUT /workbooks/{id}/protection": on_workbook("owner", {"protected": True}),
        "GET /workbooks/{id}/merges": lambda w: Call("viewer", {"id": w.once(requested).workbook_id}),
        "POST /workbooks/{id}/merges": on_workbook("editor", {}, DEV),
        "GET /merges/{id}": on(requested, "viewer"),
        "DELETE /merges/{id}": on(requested, "editor"),
        "POST /merges/{id}/update": on(previewed, "editor"),
        "POST /merges/{id}/resolve": on(conflicting, "editor", resolution),
        "POST /merges/{id}/run": on(previewed, "editor"),
        "POST /merges/{id}/request": on(previewed, "editor", lambda merge: {"title": "Please"}),
        "POST /merges/{id}/comments": on(requested, "viewer", lambda merge: {"text": "Why?"}),
        "POST /merges/{id}/approve": on(requested, "owner", as_seen),
        "POST /merges/{id}/complete": on(requested, "editor", as_seen),
        "POST /merges/{id}/revert": on(merged, "editor"),
    }
)
