from tests.access.world import Call, routes


def add_node(w):
    return w.workbook.add("nocode", "steps", parents=["source"])


def on_recipe(least):
    def call(w):
        w.once(add_node)
        return Call(least, {"id": w.workbook.id}, {"id": "steps", "recipe": {"source": "source"}})

    return call


routes(
    {
        "POST /workbooks/{id}/recipe/check": on_recipe("viewer"),
        "POST /workbooks/{id}/recipe/preview": on_recipe("editor"),
    }
)
