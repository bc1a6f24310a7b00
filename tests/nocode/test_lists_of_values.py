from playwright.sync_api import expect

from tests.support.nocode import step, step_list
from tests.support.screen import Screen
from tests.support.step_forms import Fields, StepForms
from tests.support.workbooks import Folder


def test_a_list_gets_no_empty_value_from_a_cleared_field_and_shows_one_that_it_has(server, open_page):
    folder = Folder(server)
    book = folder.workbook()
    book.import_dataset("sales", folder.dataset("sales", {"amount": [1, 2]}))
    conditions = [{"column": "amount", "type": "number", "operator": each, "values": [""]} for each in ("=", "in")]
    steps = step_list("sales", step("filter", conditions=conditions)).model_dump(mode="json")
    book.edit({"op": "add_node", "id": "few", "name": "few", "kind": "nocode", "parents": ["sales"], "recipe": steps})
    form = StepForms(Screen(open_page(server, f"{book.url}?node=few")))
    cleared, stuck = (Fields(form, form.card(1)).row(f"Condition {number}") for number in (1, 2))
    if not stuck.place.is_visible():
        form.card(1).get_by_text("Filter", exact=True).click()

    cleared.choose("Operator", "is one of").list("Values", "1")
    stuck.list("Values", "2")
    expect(stuck.place.locator(".bp6-tag")).to_have_text(["(empty)", "2"])
    stuck.place.get_by_role("button", name="Remove tag").first.click()
    form.settle()
    stored = book.nodes()["few"]["recipe"]["steps"][0]["conditions"]
    assert [condition["values"] for condition in stored] == [["1"], ["2"]]
