"""In the browser, nothing that was typed is dropped, repeated or taken for something else."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.screen import Screen
from tests.support.server import eventually
from tests.support.side_panels import open_side
from tests.support.workbooks import Folder, Workbook

CODE = "SELECT\n  1 AS low,\n  2 AS middle,\n  3 AS high\n"


@pytest.fixture
def folder(server):
    return Folder(server)


@pytest.fixture
def workbook(folder):
    workbook = folder.workbook()
    workbook.sql("rates", CODE)
    return workbook


@pytest.fixture
def show(server, open_page, workbook):
    return lambda node="rates": Screen(open_page(server, f"{workbook.url}?node={node}"))


def stored(workbook, name="rates"):
    return workbook.nodes()[name]["code"]


def saving(screen):
    return screen.panel.get_by_role("status", name="Saving")


def offline_while(screen, mine, theirs):
    expect(saving(screen)).to_have_text("Saved")
    screen.page.context.set_offline(True)
    mine()
    expect(saving(screen)).to_contain_text("Offline")
    theirs()
    screen.page.context.set_offline(False)


@pytest.mark.parametrize(("choice", "low"), [("Keep mine", "11"), ("Take theirs", "10")])
def test_a_choice_is_only_about_the_lines_that_clash(workbook, show, choice, low):
    screen = show()
    offline_while(
        screen,
        lambda: screen.set_code(CODE.replace("1", "11").replace("2", "22")),
        lambda: workbook.set_code("rates", CODE.replace("1", "10").replace("3", "30")),
    )
    screen.panel.get_by_role("button", name="Resolve…").click()
    screen.page.get_by_role("button", name=choice).click()
    expect(saving(screen)).to_have_text("Saved")
    assert stored(workbook) == f"SELECT\n  {low} AS low,\n  22 AS middle,\n  30 AS high\n"
    if choice == "Take theirs":
        history = open_side(screen.page, "History")
        history.get_by_role("button", name="Wrote a version of rates that lost a conflict").click()
        history.get_by_role("button", name="Restore this version").click()
        expect(screen.editor).to_contain_text("11 AS low")


def test_history_steps_through_the_saves_of_one_entry(workbook, show):
    for limit in (5, 6, 7):
        workbook.set_code("rates", f"{CODE}LIMIT {limit}")
    screen = show()
    history = open_side(screen.page, "History")
    history.get_by_role("button", name="Edited rates").click()
    history.get_by_role("button", name="Earlier save").click()
    expect(history.get_by_label("Changes")).to_contain_text("LIMIT 6")
    history.get_by_role("button", name="Restore this version").click()
    expect(screen.editor).to_contain_text("LIMIT 6")


def test_a_line_typed_while_leaving_is_not_typed_again_after_it_was_removed(workbook, show):
    screen = show()
    page = screen.page
    screen.editor.press("Control+End")
    # With the page's timers stopped, only leaving it sends the line.
    page.evaluate("() => { window.setTimeout = () => 0 }")
    page.keyboard.insert_text("-- parting\n")
    page.goto("about:blank")
    eventually(lambda: "parting" in stored(workbook))
    workbook.set_code("rates", CODE)
    page.goto(f"{workbook.url}?node=rates")
    expect(screen.editor).to_contain_text("high")
    expect(saving(screen)).to_have_text("Saved")
    assert stored(workbook) == CODE


def test_keys_meant_for_a_node_that_was_deleted_are_no_shortcuts(workbook, show):
    screen = show()
    screen.editor.click()
    workbook.edit({"op": "delete", "ids": ["rates"]})
    expect(screen.panel).to_have_count(0)
    screen.page.keyboard.type("spr")
    expect(screen.page.get_by_text("What you were typing in was removed")).to_be_visible()
    assert not workbook.nodes()
    screen.page.keyboard.press("Escape")
    screen.page.keyboard.press("p")
    expect(screen.editor).to_contain_text("def unnamed")
    assert list(workbook.nodes()) == ["unnamed"]


def test_a_clash_in_a_manual_entry_is_resolved_by_cell_and_the_cursor_stays_on_its_row(workbook, show):
    def table(*rows):
        return json.dumps({"columns": [{"name": name, "type": "string"} for name in "xy"], "rows": rows})

    def type_over(cell, text):
        cells.get_by_text(cell, exact=True).click()
        screen.page.keyboard.type(text)

    workbook.add("table", "entered", table(["1", "a"], ["2", "b"]))
    screen = show("entered")
    cells = screen.panel.get_by_role("gridcell")
    offline_while(
        screen,
        lambda: (type_over("a", "mine"), type_over("b", "also")),
        lambda: workbook.set_code("entered", table(["0", "new"], ["1", "theirs"], ["20", "b"])),
    )
    screen.panel.get_by_role("button", name="Resolve…").click()
    expect(screen.page.get_by_role("dialog").get_by_label("After")).to_contain_text("1 | mine")
    screen.page.get_by_role("button", name="Keep mine").click()
    expect(saving(screen)).to_have_text("Saved")
    assert json.loads(stored(workbook, "entered"))["rows"] == [["0", "new"], ["1", "mine"], ["20", "also"]]

    type_over("mine", "wo")
    expect(saving(screen)).to_have_text("Saved")
    workbook.set_code("entered", table(["1", "wo"], ["20", "also"]))
    expect(cells.get_by_text("new")).to_have_count(0)
    screen.page.keyboard.type("rd")
    expect(saving(screen)).to_have_text("Saved")
    assert json.loads(stored(workbook, "entered"))["rows"] == [["1", "word"], ["20", "also"]]


def test_a_template_field_keeps_its_text_over_a_reload(folder, workbook, show):
    step = {"name": "greeting", "language": "sql", "code": "SELECT {{{word}}}"}
    content = {"steps": [step], "parameters": [{"name": "word", "type": "text"}]}
    template = workbook.api.post("/templates", {"title": "Greeting", "folder_id": folder.id, "content": content})
    workbook.post("/template-nodes", {"template": template["id"]})
    node = workbook.nodes()["greeting"]["id"]
    screen = show(node)
    field = screen.panel.get_by_role("textbox", name="word")
    field.fill("hello")
    screen.page.reload()
    expect(field).to_have_value("hello")
    eventually(lambda: "hello" in stored(workbook, "greeting"))

    # The page sends what is typed as it closes, which would race with the other edit.
    screen.page.evaluate("() => { window.fetch = () => new Promise(() => {}) }")
    field.fill("mine")
    screen.page.goto("about:blank")
    workbook.edit({"op": "fill_template", "id": node, "values": {"word": "theirs"}})
    screen.page.goto(f"{workbook.url}?node={node}")
    expect(field).to_have_value("theirs")
    screen.panel.get_by_role("button", name="Use it").click()
    expect(field).to_have_value("mine")


def test_text_combined_on_the_merge_page_outlives_other_nodes_and_updates(server, open_page, workbook):
    workbook.post("/branches", {"name": "dev"})
    dev = Workbook(workbook.api, workbook.id, "dev")
    dev.set_code("rates", CODE.replace("1", "11"))
    dev.sql("extra", "SELECT 1")
    workbook.set_code("rates", CODE.replace("1", "10"))
    page = open_page(server, f"/merges/{dev.post('/merges', {})['id']}")
    page.get_by_role("button", name="Edit to combine").click()
    combined = page.get_by_label("Combined text")
    combined.fill(CODE.replace("1", "10 + 11"))
    page.get_by_role("button", name="extra").click()
    page.get_by_role("button", name="rates").click()
    expect(combined).to_contain_text("10 + 11")
    page.get_by_role("button", name="Use combined").click()
    expect(page.get_by_text("Combined by hand")).to_be_visible()

    workbook.set_code("rates", CODE.replace("1", "10").replace("3", "30"))
    page.get_by_role("button", name="Update merge").click()
    expect(combined).to_contain_text("10 + 11")
    page.get_by_role("button", name="Use combined").click()
    changes = page.get_by_role("region", name="Changes")
    expect(changes).to_contain_text("10 + 11 AS low")
    expect(changes).to_contain_text("30 AS high")
