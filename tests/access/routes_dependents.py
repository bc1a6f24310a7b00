from tests.access.world import Call, routes

routes({"POST /resources/dependents": lambda w: w.workbook and Call("editor", body={"ids": [w.dataset]})})
