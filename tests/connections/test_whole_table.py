"""A sync without a cursor asks the source in every build, and makes a version only of what has changed."""


def test_a_source_starts(source):
    assert source.run("SELECT 1") == [(1,)]
