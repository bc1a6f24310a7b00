from tests.access.world import Call, routes
from workbook import console

CURSOR = {"id": "node", "text": "", "line": 1, "column": 0}


def on_workbook(least, body=None):
    def call(w):
        path = {"id": w.workbook.id, "revision": w.workbook.revision, "language": "python"}
        return Call(least, path, body(w) if callable(body) else body)

    return call


def on_job(w):
    return Call("viewer", {"id": w.job.pk, "index": 0})


def command_of_caller(w):
    author = w.caller if w.caller.username in ("editor", "owner") else w.owner
    return {"job": console.run_command(author, w.workbook.id, "master", "python", "1", {}).pk, "node": "added"}


routes(
    {
        "POST /jobs/cancel": lambda w: Call("editor", body={"ids": [w.job.pk]}),
        "GET /jobs/{id}": on_job,
        "GET /jobs/{id}/log": on_job,
        "GET /jobs/{id}/plots/{index}": on_job,
        "GET /modules/{id}/log": lambda w: Call("owner", {"id": w.module.pk}, personal=True),
        "POST /workbooks": lambda w: Call("editor", body={"name": "New", "folder_id": w.project.pk}),
        "GET /workbooks/{id}": on_workbook("viewer"),
        "GET /workbooks/{id}/graph": on_workbook("viewer"),
        "GET /workbooks/{id}/states": on_workbook("viewer"),
        "GET /workbooks/{id}/queue": on_workbook("viewer"),
        "GET /workbooks/{id}/sessions": on_workbook("viewer"),
        "POST /workbooks/{id}/edits": on_workbook(
            "editor", lambda w: {"edits": [{"op": "delete", "ids": ["node"]}], "based_on": w.workbook.revision}
        ),
        "PUT /workbooks/{id}/output-folder": on_workbook("editor", lambda w: {"folder_id": w.folder.pk}),
        "POST /workbooks/{id}/runs": on_workbook("editor", {"scope": "all"}),
        "POST /workbooks/{id}/module/prepare": on_workbook("editor"),
        "POST /workbooks/{id}/module/restart": on_workbook("editor"),
        "GET /workbooks/{id}/revisions": on_workbook("viewer"),
        "GET /workbooks/{id}/revisions/{revision}": on_workbook("viewer"),
        "POST /workbooks/{id}/undo": on_workbook("editor", lambda w: {"revision": w.workbook.revision}),
        "POST /workbooks/{id}/restore": on_workbook("editor", lambda w: {"revision": w.workbook.revision}),
        "POST /workbooks/{id}/columns": on_workbook("viewer", {"ids": ["source"]}),
        "POST /workbooks/{id}/problems": on_workbook("viewer", {"id": "node", "text": "x"}),
        "POST /workbooks/{id}/returned-names": on_workbook("viewer", {"id": "node", "text": "x"}),
        "POST /workbooks/{id}/completions": on_workbook("editor", CURSOR),
        "POST /workbooks/{id}/hover": on_workbook("editor", CURSOR),
        "GET /workbooks/{id}/console/{language}": on_workbook("viewer"),
        "POST /workbooks/{id}/console/{language}": on_workbook("editor", {"text": "1"}),
        "DELETE /workbooks/{id}/console/{language}": on_workbook("editor"),
        "POST /workbooks/{id}/nodes-from-console": on_workbook("editor", command_of_caller),
    }
)
