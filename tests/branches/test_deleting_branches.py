import pytest

from catalog import resources
from common.errors import Forbidden
from workbook.branching import branches, merging, previews
from workbook.models import Merge


@pytest.mark.parametrize("requested", ["dev", "child"])
def test_only_its_author_or_an_owner_closes_a_request_by_deleting_either_branch(book, requested):
    book.fork("dev")
    book.fork("child", "dev")
    book.write(requested, "a", "SELECT 2")
    request = merging.request(book.owner, previews.preview(book.owner, book.id, requested).pk, "Two")
    with pytest.raises(Forbidden, match="merge request “Two”"):
        branches.delete(book.editor, book.id, "dev")
    Merge.objects.filter(pk=request.pk).update(author=book.editor)
    branches.delete(book.editor if requested == "dev" else book.owner, book.id, "dev")
    assert Merge.objects.get(pk=request.pk).status == "closed"


def test_a_dataset_goes_with_the_last_branch_that_has_it(book):
    def datasets():
        return {name for name in ("a", "b", "merged", "inherited") if resources.find(book.owner, f"/Travel/{name}")}

    book.fork("dev")
    book.add("dev", "merged", saved=True)
    book.merge("dev")
    book.add("dev", "inherited", saved=True)
    book.fork("child", "dev")
    book.edit("dev", {"op": "update", "ids": ["b"], "saved": True})
    branches.delete(book.editor, book.id, "dev")
    assert datasets() == {"a", "merged", "inherited"}
    branches.delete(book.editor, book.id, "child")
    assert datasets() == {"a", "merged"}
    book.edit("master", {"op": "update", "ids": ["b"], "saved": True})
    assert "b" in datasets()
