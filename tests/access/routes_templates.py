from tests.access.world import SECRET, Call, routes
from workbook.templating import library
from workbook.templating.builtin import BUILT_IN
from workbook.templating.definition import TemplateContent

CONTENT = {"description": SECRET, "steps": [{"name": "step", "language": "sql", "code": f"SELECT '{SECRET}'"}]}
SHIPPED = next(iter(BUILT_IN))


def template(w):
    return library.create_template(w.owner, f"{SECRET} template", w.project.pk, TemplateContent(**CONTENT)).id


def instance(w):
    return library.use_template(w.owner, w.workbook.id, "master", w.once(template)).opened.graph.named["step"].id


def searched(w):
    w.once(template)
    return Call("stranger")


routes(
    {
        "GET /templates": searched,
        "POST /templates": lambda w: Call("editor", body={"title": "T", "folder_id": w.project.pk, "content": CONTENT}),
        "GET /templates/{id}": lambda w: Call("viewer", {"id": w.once(template)}),
        "GET /templates/{id}/versions": lambda w: Call("viewer", {"id": w.once(template)}),
        "POST /templates/{id}/versions": lambda w: Call(
            "editor", {"id": w.once(template)}, {"content": CONTENT | {"tags": ["new"]}, "based_on": 1}
        ),
        "POST /workbooks/{id}/template-draft": lambda w: Call("viewer", {"id": w.workbook.id}, {"ids": ["node"]}),
        "POST /workbooks/{id}/template-nodes": lambda w: Call("editor", {"id": w.workbook.id}, {"template": SHIPPED}),
        "POST /workbooks/{id}/template-updates": lambda w: Call(
            "editor", {"id": w.workbook.id}, {"node": w.once(instance), "version": 1}
        ),
    }
)
