import copy
import json

from hypothesis import given
from hypothesis import strategies as st

from live.patches import between
from tests.support.sockets import patched

# A few values, so that two draws often have parts in common.
values = st.recursive(
    st.sampled_from([None, True, False, 0, 1, 1.0, "", "a"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from("abc"), inner),
)


@given(values, values)
def test_a_patch_turns_the_old_value_into_the_new(old, new):
    made = patched(copy.deepcopy(old), list(between(old, new, [])))
    assert json.dumps(made, sort_keys=True) == json.dumps(new, sort_keys=True)
    assert not list(between(new, copy.deepcopy(new), []))


def test_a_patch_holds_only_what_changed():
    nodes = [{"id": number, "code": "SELECT 1"} for number in range(250)]
    typed, added = copy.deepcopy(nodes), [*nodes[:7], {"id": "new"}, *nodes[7:]]
    typed[7]["code"] = "SELECT 2"
    assert list(between(nodes, typed, [])) == [{"op": "put", "path": [7, "code"], "value": "SELECT 2"}]
    assert list(between(nodes, added, [])) == [
        {"op": "splice", "path": [], "start": 7, "count": 0, "values": [{"id": "new"}]}
    ]
