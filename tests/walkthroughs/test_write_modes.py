"""A node is set to append and then to merge, says what each run did, and asks before it discards its history."""

import re

from playwright.sync_api import expect

from tests.incremental.test_continuing import Shop
from tests.lineage.screen import LineageScreen
from tests.support.screen import RUN_TIMEOUT, Screen


def test_choosing_how_a_node_writes_and_rebuilding_it(server, open_page):
    def button(name):
        return page.get_by_role("button", name=name, exact=True)

    def shows(name):
        expect(button(name)).to_be_visible(timeout=RUN_TIMEOUT)

    def note(text):
        return page.get_by_role("note").filter(has_text=text)

    shop = Shop(server)
    book = shop.book
    shop.load(3)
    book.sql("clean", "SELECT * FROM orders")
    book.sql("log", "SELECT * FROM clean", saved=True)
    page = open_page(server, book.url)
    screen, question = Screen(page), page.get_by_role("alertdialog")
    form = page.get_by_role("group", name="Write mode")

    screen.open("log")
    button("Write mode: Replace").click()
    form.get_by_text("Each result is added").click()
    expect(form.get_by_role("checkbox", name="Read only the new rows of clean")).to_be_checked()
    button("Apply").click()
    expect(screen.node("log")).to_contain_text("Append")
    expect(screen.node("clean")).to_have_attribute("data-saved", "true")
    expect(screen.canvas.get_by_text("New rows", exact=True)).to_be_visible()
    page.get_by_role("tab", name="Inputs").click()
    page.get_by_label("Rows of clean", exact=True).select_option("All rows")
    expect(screen.canvas.get_by_text("New rows", exact=True)).to_be_hidden()
    screen.run("log")
    shop.load(4)
    screen.run("clean")
    screen.open("log")
    expect(note("clean grows, so each run appends its earlier rows again.")).to_be_visible()
    button("Read only new rows").click()
    expect(note("The next run rebuilds it from all rows")).to_contain_text("Its choice of new rows changed.")
    button("Write mode: Append").click()
    form.get_by_text("Merge by key").click()
    form.get_by_label("Key columns").click()
    expect(page.get_by_role("option", name="amount")).to_be_visible()
    page.get_by_role("option", name="id", exact=True).click()
    form.get_by_text("Merge by key").click()
    button("Apply").click()
    shows("Write mode: Merge by id")

    button("Run").click()
    expect(question).to_contain_text("Its write mode changed.")
    # A colleague's edit arrives while the question is open.
    book.set_code("log", "SELECT id, amount FROM clean")
    question.get_by_role("button", name="Rebuild from all rows").click()
    expect(question).to_contain_text("Its code changed.")
    question.get_by_role("button", name="Rebuild from all rows").click()
    shows("From all rows")

    shop.load(1, 5, amount=20)
    job = book.succeed("clean", "log")["log"]
    shows("Incremental, +1 row")
    screen.run("log")
    expect(screen.node("log")).to_contain_text("No new rows")
    expect(screen.node("log")).to_contain_text("5 rows")

    page.goto(f"/builds/{job['build']}?job={job['id']}")
    expect(page.get_by_role("option", name="log").get_by_title("Incremental").first).to_be_visible()
    shows("Incremental, +1 row")

    page.goto(f"/datasets/{shop.folder.find('log')}?tab=history")
    expect(page.get_by_role("navigation", name="Transactions")).to_contain_text("Merge by key")
    shows("Incremental, +1 row")
    button("More ways to update it").click()
    screen.choose("Rebuild from all rows")
    expect(question).to_contain_text("A rebuild from all rows was asked for.")
    question.get_by_role("button", name="Cancel").click()

    button("Explore Data Lineage").click()
    lineage = LineageScreen(page)
    lineage.select("log")
    lineage.panel("Builds").get_by_text("Rebuild from all rows").click()
    button("Next").click()
    expect(lineage.plan.filter(has_text="Discards history")).to_contain_text("log")

    dev = shop.branch("dev")
    dev.set_code("log", "SELECT id FROM clean")
    merge = dev.post("/merges", {})
    page.goto(f"/merges/{merge['id']}")
    expect(note("On master, it is rebuilt from all rows")).to_contain_text("Its code changed.")

    book.sql("daily", "SELECT * FROM orders", saved=True)
    book.write("daily", "append")
    book.succeed("daily")
    shop.folder.dataset("orders", {"id": ["x"], "amount": [1]})
    page.goto(book.url)
    screen.run("daily", until="failed")
    expect(page.get_by_role("alert")).to_contain_text("The column id is bigint in the dataset, but string in the new")
    button("Rebuild from all rows").click()
    expect(question).to_contain_text("The earlier batches of daily can't be made again.")
    question.get_by_role("button", name="Rebuild from all rows").click()
    screen.wait("daily", "current")
    assert book.rows("daily") == [["x", "1"]]

    page.get_by_role("button", name=re.compile("^Environment")).click()
    screen.choose("Configure environment")
    dialog = page.get_by_role("dialog", name="Configure environment")
    dialog.get_by_label("Package", exact=True).first.fill("tiny")
    dialog.get_by_role("button", name="Update Spark environment").click()
    expect(dialog.get_by_role("list", name="Rebuilt from all rows")).to_contain_text("daily")
    assert book.get("/environment")["change"] is None
