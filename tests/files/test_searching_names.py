import re

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from django.contrib.auth.models import User
from hypothesis import given
from hypothesis import strategies as st

from catalog import browsing, resources
from common.errors import Refused
from database.searching import search_pattern
from tests.support.names import FOUND_BY


def test_a_search_ignores_case_in_any_script(db):
    user = User.objects.create(username="olive")
    for name in dict.fromkeys(name for names in FOUND_BY.values() for name in names):
        resources.create_project(user, name)
    for text, names in FOUND_BY.items():
        assert sorted(entry.resource.name for entry in browsing.browse(user, "all", search=text)[0]) == sorted(names)
    assert browsing.browse(user, "all", search="über\0sicht") == ([], 0)
    with pytest.raises(Refused, match="at most 1,000 characters"):
        browsing.browse(user, "all", search="ü" * 1001)


@given(st.text(max_size=20), st.sampled_from([str, str.upper, str.lower]))
def test_any_text_finds_itself(text, spelling):
    if len(spelling(text)) == len(text):
        pattern = search_pattern(spelling(text))
        assert re.search(pattern, text)
        assert pc.match_substring_regex(pa.scalar(text), pattern).as_py()
