"""A node that reads PostgreSQL and one that writes to it, on a real server and in the browser."""

from playwright.sync_api import expect

from tests.support.screen import Screen
from tests.support.sources import Source
from tests.support.workbooks import Folder, Workbook


def test_a_reader_stays_fresh_and_a_preview_asks_before_it_runs_a_writer(server, open_page):
    source, folder = Source("postgresql"), Folder(server)
    source.run("CREATE TABLE orders AS SELECT 1 AS id", "CREATE TABLE sent (branch text, is_build bool)")
    master = folder.workbook()
    connect = f"psycopg.connect({source.server.url(source.name)!r}, autocommit=True)"
    master.set_code("global:python", f"import pandas, psycopg\nconnect = lambda: {connect}")
    reading = "pandas.DataFrame(connect().execute('SELECT id FROM orders').fetchall(), columns=['id'])"
    master.python("orders", f"def orders():\n    return {reading}", saved=True)
    writing = """
        def publish():
            output = Transforms.get_output()
            connect().execute("INSERT INTO sent VALUES (%s, %s)", [output.branch, output.is_build])
            return pandas.DataFrame({"n": [1]})
    """
    master.python("publish", writing, saved=True)
    master.succeed()
    source.run("INSERT INTO orders VALUES (2)")
    server.cli("build", f"{folder.path}/orders", f"{folder.path}/publish")
    assert master.rows("orders") == [["1"], ["2"]]
    assert source.run("SELECT * FROM sent") == [("master", False), ("master", True)]

    page = open_page(server, f"/workbooks/{master.id}")
    screen = Screen(page)
    screen.open("orders")
    expect(screen.node("orders")).to_contain_text("Read outside data")
    notice = screen.panel.get_by_text("It opened a connection when it last ran, so")
    expect(notice).to_be_visible()
    screen.panel.get_by_role("tab", name="Inputs").click()
    screen.panel.get_by_text("Reads outside data", exact=True).click()
    expect(notice).to_be_hidden()

    master.post("/branches", {"name": "dev"})
    Workbook(master.api, master.id, "dev").set_code("publish", writing.replace("[1]", "[2]"))
    previewed = server.json("branch", master.path, "preview", "dev")
    assert previewed["outside"] == ["publish"] and previewed["nodes"][0]["state"] == "pending"
    assert previewed["weakenedTests"] == []
    page.goto(f"/merges/{previewed['merge']}")
    expect(page.get_by_role("note")).to_contain_text("Not previewed: publish")
    page.get_by_role("button", name="Run Affected").click()
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_text(["publish"])
    with page.expect_response("**/run*") as answer:
        page.get_by_role("button", name="Skip them").click()
    assert (answer.value.json()["jobs"], answer.value.json()["skipped"]) == ([], ["publish"])
    assert len(source.run("SELECT * FROM sent")) == 2

    page.get_by_role("button", name="Run Affected").click()
    page.get_by_role("button", name="Run them").click()
    expect(page.get_by_text("master does not adopt it")).to_be_visible()
    assert source.run("SELECT left(branch, 8), is_build FROM sent")[2:] == [("scratch:", False)]
    page.get_by_role("button", name="Merge branch").click()
    expect(page.get_by_role("alertdialog")).to_contain_text("The data of publish stays behind")

    Workbook(master.api, master.id, "dev").python("twin", writing.replace("publish", "twin"), saved=True)
    previewed = server.json("branch", master.path, "preview", "dev")
    assert previewed["outside"] == ["twin"] and len(source.run("SELECT * FROM sent")) == 3
    page.reload()
    expect(page.get_by_role("note")).to_contain_text("Not previewed: twin")
