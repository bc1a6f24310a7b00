from repositories import pinning
from tests.access.routes_repositories import repository
from tests.access.world import Call, routes

CHANGE = {"choice": {"python_packages": {"tiny": ""}}, "base": {}}

routes(
    {
        "GET /environment-profiles": lambda w: Call("stranger"),
        "POST /repositories/{id}/pins": lambda w: Call("viewer", {"id": w.once(repository)}, {}),
        "GET /pins/{id}": lambda w: Call("stranger", {"id": pinning.pin(w.owner, w.once(repository)).pk}),
        "GET /modules/{id}/environment": lambda w: Call("owner", {"id": w.module.pk}, personal=True),
        "GET /workbooks/{id}/environment": lambda w: Call("viewer", {"id": w.workbook.id}),
        "GET /workbooks/{id}/environment/suggestions": lambda w: Call("viewer", {"id": w.workbook.id}),
        "PUT /workbooks/{id}/environment/change": lambda w: Call("editor", {"id": w.workbook.id}, CHANGE),
        "DELETE /workbooks/{id}/environment/change": lambda w: Call("editor", {"id": w.workbook.id}),
        "POST /workbooks/{id}/environment/discards": lambda w: Call("editor", {"id": w.workbook.id}, {}),
        "POST /workbooks/{id}/environment/install": lambda w: Call("editor", {"id": w.workbook.id}),
    }
)
