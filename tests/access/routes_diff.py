from tests.access.world import Call, routes

routes({"POST /diff": lambda w: Call("viewer", body={"before": None, "after": w.transaction.pk})})
