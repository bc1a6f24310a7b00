"""The app and the writeback both equal a plain replay of the log over the latest source."""

from contextlib import suppress

import pyarrow as pa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from common.errors import Conflict
from ontology import editing

SCHEMA = pa.schema({"id": pa.string(), "a": pa.string(), "b": pa.string()})
keys, cells = st.sampled_from("pqrst"), st.sampled_from([None, "", "x", "y"])
values = st.dictionaries(st.sampled_from("ab"), cells, min_size=1)
tables = st.lists(st.fixed_dictionaries({"id": keys, "a": cells, "b": cells}), unique_by=lambda row: row["id"])
steps = st.one_of(
    st.tuples(st.sampled_from(["create", "modify", "modify"]), keys, values),
    st.tuples(st.sampled_from(["delete", "reset", "undo"]), keys, st.just({})),
    st.tuples(st.just("arrive"), st.none(), tables),
)


def replay(source, log):
    """`log` holds the operation, key and values of each line. An undo brings back what was before the line it undid."""
    rows = {row["id"]: row for row in source}
    earlier = {key: [("source", rows.get(key))] for key in "pqrst"}
    for operation, key, changed in log:
        origin, row = earlier[key][-1]
        earlier[key].append(
            {
                "create": ("created", {"id": key, "a": None, "b": None} | changed),
                "modify": (origin, row and row | changed),
                "delete": (origin, None),
                "reset": earlier[key][0],
                "undo": earlier[key][-2:][0],
            }[operation]
        )
    order = [(key, "source") for key in rows] + [(key, "created") for key in earlier]
    return [row for key, origin in order if earlier[key][-1][0] == origin and (row := earlier[key][-1][1])]


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(tables, st.lists(steps, min_size=6, max_size=12))
def test_objects_and_writeback_equal_a_replay(office, source, script):
    objects = office.type(pa.Table.from_pylist(source, SCHEMA))
    log, latest = [], {}
    for operation, key, given_values in script:
        if operation == "arrive":
            objects.arrive(pa.Table.from_pylist(source := given_values, SCHEMA))
            continue
        exists = key in {row["id"] for row in replay(source, log)}
        allowed = {"create": not exists, "modify": exists, "delete": exists}.get(operation)
        submission = None
        with suppress(Conflict):
            if operation != "undo":
                submission = objects.edit(operation, key, **given_values)
            elif key in latest:
                submission = editing.undo(office.owner, latest[key])
        assert allowed in (None, bool(submission))
        if submission:
            latest[key] = submission.pk
            log.append((operation, key, given_values))
            assert objects.rows() == [list(row.values()) for row in map(in_order, replay(source, log))]

    assert [(edit.operation, edit.key) for edit in objects.store.edits.order_by("position")] == [
        line[:2] for line in log
    ]
    for position in (len(log) // 2, len(log)):
        assert office.written_back(objects.id, position).to_pylist() == replay(source, log[:position])
    by_key = sorted(map(in_order, replay(source, log)), key=lambda row: row["id"], reverse=True)
    assert objects.rows(sort=[{"column": 0, "descending": True}], offset=1, limit=2) == [
        list(row.values()) for row in by_key[1:3]
    ]


def in_order(row):
    return {name: row[name] for name in SCHEMA.names}
