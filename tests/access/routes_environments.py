from tests.access.world import Call, routes

CHANGE = {"choice": {"python_packages": {"tiny": ""}}, "base": {}}

routes(
    {
        "GET /environment-profiles": lambda w: Call("stranger"),
        "GET /modules/{id}/environment": lambda w: Call("owner", {"id": w.module.pk}, personal=True),
        "GET /workbooks/{id}/environment": lambda w: Call("viewer", {"id": w.workbook.id}),
        "GET /workbooks/{id}/environment/suggestions": lambda w: Call("viewer", {"id": w.workbook.id}),
        "PUT /workbooks/{id}/environment/change": lambda w: Call("editor", {"id": w.workbook.id}, CHANGE),
        "DELETE /workbooks/{id}/environment/change": lambda w: Call("editor", {"id": w.workbook.id}),
        "POST /workbooks/{id}/environment/install": lambda w: Call("editor", {"id": w.workbook.id}),
    }
)
