from tests.access.world import Call, routes


def add_node(w):
    return w.workbook.add("nocode", "steps", parents=["source"])


def on_steps(least):
    def call(w):
        w.once(add_node)
        return Call(least, {"id": w.workbook.id}, {"id": "steps", "step_list": {"source": "source"}})

    return call


routes(
    {
        "POST /workbooks/{id}/steps/check": on_steps("viewer"),
        "POST /workbooks/{id}/steps/preview": on_steps("editor"),
    }
)
