import pytest

from tests.access.test_bad_input import client_of
from tests.access.world import World

NOBODY = "00000000-0000-0000-0000-000000000000"
EDITS = f"/workbooks/{NOBODY}/edits"


def edit(**fields):
    return {"edits": [fields], "based_on": 1}


@pytest.mark.parametrize(
    ("path", "body", "sentence"),
    [
        ("/tokens", {}, "Name is required."),
        ("/tokens", {"name": ""}, "Name can't be empty."),
        ("/tokens", {"name": "n" * 101}, "Name can have at most 100 characters."),
        ("/tokens", {"name": "\0"}, "Name has a character or a form that is not allowed."),
        ("/uploads", {"name": 1, "size": -1}, "Name must be text. Size must be at least 0."),
        ("/jobs/cancel", {"ids": [NOBODY, "x"]}, "Entry 2 of ids is not a valid id."),
        (f"/health/groups/{NOBODY}/snooze", {"hours": 3000}, "Hours can be at most 2,160."),
        (
            EDITS,
            edit(op="set_environment", base={}, choice={"python_packages": {"six": "new"}}),
            "'new' is not a version of six. Write it like 1.2.0 or >=1.2,<2.0.",
        ),
    ],
)
def test_an_invalid_request_is_refused_in_sentences(db, tmp_path, path, body, sentence):
    answer = client_of(World(tmp_path).owner).post(f"/api{path}", body, "application/json")
    assert (answer.status_code, answer.json()["detail"]) == (422, sentence)


def test_a_script_is_told_which_fields(db, tmp_path):
    client = client_of(World(tmp_path).owner)
    assert client.post("/api/jobs/cancel", {"ids": ["x"]}, "application/json").json()["fields"] == {
        "ids.0": "uuid_parsing"
    }
    assert client.get("/api/resources?offset=x").json() == {
        "detail": "Offset must be a whole number.",
        "fields": {"offset": "int_parsing"},
    }
