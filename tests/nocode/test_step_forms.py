from playwright.sync_api import expect

from tests.support.screen import RUN_TIMEOUT, Screen
from tests.support.step_forms import StepForms
from tests.support.workbooks import Folder


def test_steps_are_filled_in_checked_previewed_run_and_converted(server, open_page):
    folder = Folder(server)
    book = folder.workbook()
    sales = {"shop": ["a", "a", "b", "b"], "year": [2023, 2024, 2024, 2024], "amount": [1, 20, 30, 40]}
    book.import_dataset("sales", folder.dataset("sales", sales))
    book.import_dataset("shops", folder.dataset("shops", {"shop": ["a", "b"], "city": ["Oslo", "Rome"]}))
    page = open_page(server, book.url)
    screen = Screen(page)
    steps = StepForms.add_child(screen, "sales", "by_city")
    node = book.nodes()["by_city"]["id"]
    book.edit({"op": "update", "ids": [node], "saved": True})

    condition = steps.add("Filter").row("Condition 1").pick("Column", "amount").choose("Operator", "is less than")
    condition.type("Value", "forty")
    expect(steps.problems(1)).to_have_text("“forty” is not a number.")
    steps.settle()
    assert book.run(node)["by_city"]["failure"]["message"] == "Step 1 (Filter): “forty” is not a number."
    condition.type("Value", "40")
    steps.add("Join").choose("Input", "shops").row("Key 1").pick("Column", "shop")
    pivot = steps.add("Pivot").pick("Group by", "city").pick("Column", "year").choose("Function", "Sum")
    pivot.pick("Of", "amount").click("Find in the data")
    expect(steps.form).to_contain_text("Gives 3 columns: city, 2023, 2024", timeout=RUN_TIMEOUT)

    steps.add("Limit")
    rows = steps.card(4).get_by_label("Rows", exact=True)
    rows.click()
    rows.press_sequentially("2.5")
    expect(steps.problems(4).first).to_contain_text("“2.5” is not a whole number")
    expect(rows).to_have_value("2.5")
    steps.command(4, "Delete")

    steps.command(3, "Move up")
    expect(steps.problems(2)).to_have_text("There is no column called city.")
    steps.command(2, "Move down")
    expect(steps.form.locator(".step-problem")).to_have_count(0)

    expect(steps.preview(2).get_by_role("gridcell", name="Oslo")).to_have_count(2)
    assert book.state(node)["dataset"]["transaction"] is None

    screen.run("by_city")
    expect(steps.preview_pane).to_have_count(0)
    assert sorted(book.rows(node), key=str) == [["Oslo", "1", "20"], ["Rome", None, "30"]]
    traced = folder.api.get("/lineage/columns", dataset=folder.find("by_city"), column="city")
    assert [(traced["names"][each["dataset"]], each["column"]) for each in traced["upstream"][1:]] == [
        ("shops", "city")
    ]

    steps.form.get_by_role("button", name="SQL", exact=True).click()
    steps.form.get_by_role("button", name="Convert to SQL node").click()
    expect(screen.panel.get_by_label("Code of by_city")).to_contain_text("WITH filtered AS (")
    screen.wait("by_city", "current")
    screen.canvas.press("Control+z")
    expect(steps.cards).to_have_count(3)
