import base64

from catalog import moving, resources
from exchange import archives
from repositories import hosting
from tests.access.routes_branches import DEV, forked, previewed
from tests.access.world import Call, routes
from workbook import running

PIPELINE = '@transform_pandas(\n    Output(rid="r")\n)\nSELECT 1\n'


def own_build(w):
    return running.run(w.owner, w.workbook.id, "master", "all").pk


def saved(w):
    """A refusal repeats the path that it was given, so this one holds no secret."""
    w.workbook.save("node")
    moving.rename(w.owner, w.project.pk, "Open")
    moving.rename(w.owner, w.workbook.id, "Book")
    return "/Open/Book"


def imported(w):
    archive = base64.b64encode(archives.zipped({"pipeline.sql": PIPELINE})).decode()
    return Call("editor", body={"archive": archive, "path": w.once(saved)})


def repository(w):
    return resources.path_of(hosting.create_repository(w.owner, "exports", w.project.pk))


def on_dev(body=None):
    return lambda w: Call("editor", {"id": w.once(forked)}, body, DEV)


routes(
    {
        "GET /paths": lambda w: Call("viewer", query={"path": w.once(saved)}),
        "POST /paths/builds": lambda w: Call("editor", body={"paths": [w.once(saved)]}),
        "POST /paths/imports": imported,
        "GET /builds/{id}/progress": lambda w: Call("owner", {"id": w.once(own_build)}, personal=True),
        "GET /workbooks/{id}/outline": lambda w: Call("viewer", {"id": w.workbook.id}),
        "GET /datasets/{id}/outline": lambda w: Call("viewer", {"id": w.dataset}),
        "GET /workbooks/{id}/branch-readers": on_dev(),
        "POST /workbooks/{id}/preview-and-run": on_dev({}),
        "POST /workbooks/{id}/merge-now": on_dev({}),
        "GET /merges/{id}/report": lambda w: Call("editor", {"id": w.once(previewed).pk}),
        "POST /workbooks/{id}/code-export": lambda w: Call(
            "editor", {"id": w.workbook.id}, {"language": "python", "to": w.once(repository)}
        ),
    }
)
