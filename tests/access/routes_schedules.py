from builds.scheduling import managing
from tests.access.routes_builds import saved
from tests.access.world import SECRET, Call, routes


def definition(w):
    daily = {"conditions": [{"kind": "time", "cron": "0 9 * * *"}]}
    return {"name": SECRET, "build": {"datasets": [w.once(saved)]}, "trigger": daily}


def schedule(w):
    return managing.create_schedule(w.owner, managing.ScheduleDefinition(**definition(w))).pk


def on_it(least, body=None):
    return lambda w: Call(least, {"id": w.once(schedule)}, body)


def naming_secrets(w):
    return {
        "conditions": [{"kind": "data", "datasets": [w.dataset]}, {"kind": "schedule", "schedule": w.once(schedule)}]
    }


routes(
    {
        "GET /heartbeats": lambda w: Call("stranger"),
        "GET /time-zones": lambda w: Call("stranger"),
        "GET /schedules": lambda w: w.once(schedule) and Call("stranger"),
        "POST /schedules": lambda w: Call("editor", body=definition(w)),
        "POST /schedules/wording": lambda w: Call("stranger", body=naming_secrets(w)),
        "GET /schedules/{id}": on_it("viewer"),
        "PUT /schedules/{id}": lambda w: on_it("editor", {"definition": definition(w), "version": 1})(w),
        "DELETE /schedules/{id}": on_it("editor"),
        "PUT /schedules/{id}/paused": on_it("editor", {"paused": True}),
        "POST /schedules/{id}/runs": on_it("editor"),
        "GET /schedules/{id}/runs": on_it("viewer"),
        "GET /datasets/{id}/build": lambda w: Call("viewer", {"id": w.once(saved)}),
    }
)
