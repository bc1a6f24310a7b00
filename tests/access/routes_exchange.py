import base64

from repositories import hosting, targets
from tests.access.world import SECRET, Call, routes

PIPELINE = base64.b64encode(b'@transform_pandas(\n    Output(rid="r")\n)\nSELECT 1\n').decode()


def imported(w):
    files = [{"path": "pipeline.sql", "content": PIPELINE}]
    return Call("editor", body={"name": "Imported", "folder_id": w.project.pk, "files": files})


def repository(w):
    return hosting.create_repository(w.owner, f"{SECRET} exports", w.project.pk).pk


def to_python(w):
    body = {"repository": w.once(repository), "nodes": ["node"]}
    return Call("editor", {"id": w.workbook.id}, body)


def to_java(w):
    tip = targets.by_id(w.owner, w.once(repository)).branches()["master"]
    body = {"repository": w.once(repository), "landing": {"branch": "master", "base": "master", "tip": tip}}
    return Call("editor", {"id": w.workbook.id}, body)


routes(
    {
        "POST /imports": imported,
        "GET /workbooks/{id}/placeholders": lambda w: Call("viewer", {"id": w.workbook.id}),
        "GET /workbooks/{id}/export": lambda w: Call("viewer", {"id": w.workbook.id}),
        "GET /workbooks/{id}/python-export": lambda w: Call("viewer", {"id": w.workbook.id}),
        "POST /workbooks/{id}/python-export": to_python,
        "GET /workbooks/{id}/java-export": lambda w: Call("viewer", {"id": w.workbook.id}),
        "GET /repositories/{id}/java-export-plan": lambda w: Call("editor", {"id": w.once(repository)}),
        "POST /workbooks/{id}/java-export": to_java,
    }
)
