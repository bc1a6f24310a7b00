from builds.jobs import queue
from builds.models import Status
from builds.planning import batch
from tests.access.world import Call, routes


def saved(w):
    w.workbook.save("node")
    return w.workbook.opened().outputs()["node"]


def failed(w):
    build = batch.start(w.owner, batch.BuildRequest(datasets=[w.once(saved)], force=True))
    queue.finish(build.jobs.get(), Status.FAILED)
    return build.pk


routes(
    {
        "GET /builds": lambda w: w.job and Call("stranger"),
        "GET /builds/{id}/timeline": lambda w: Call("viewer", {"id": w.job.build_id}),
        "POST /builds/{id}/cancel": lambda w: Call("editor", {"id": w.job.build_id}),
        "POST /builds/{id}/retry": lambda w: Call("editor", {"id": w.once(failed)}),
        "POST /builds/plan": lambda w: Call("editor", body={"datasets": [w.once(saved)]}),
        "POST /builds": lambda w: Call("editor", body={"datasets": [w.once(saved)]}),
        "GET /builds/{id}": lambda w: Call("viewer", {"id": w.job.build_id}),
    }
)
