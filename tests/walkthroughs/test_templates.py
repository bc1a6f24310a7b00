"""An analyst makes a template of a node, a colleague uses it, and it gets a second version."""

from playwright.sync_api import expect

from flintbook.example.templates import TEMPLATES
from tests.support.screen import Screen
from tests.support.workbooks import Folder

ODD_TEXT = 'it\'s \\ "${env:HOME}" {{{values}}}\n-- é\x1b\U000e0001'
ODD_COLUMN, SUBSTITUTED_COLUMN = "de`lay.\\ from", "${env:HOME}\n'"
LATE = """
    def late(trips):
        return trips.where(F.col("delay") > 15)
"""


def highlight(editor, text):
    editor.get_by_text(text, exact=True).dblclick()


def test_a_node_becomes_a_template_whose_instances_stay_pinned_until_updated(server, open_page):
    folder = Folder(server)
    trips = folder.dataset("trips", {"delay": [10, 20, 30, 40], "wait": [35, 5, 25, 30]})
    origin, host = folder.workbook("Origin"), folder.workbook("Host")
    for workbook in (origin, host):
        workbook.import_dataset("trips", trips)
    origin.set_code("global:python", "from pyspark.sql import functions as F")
    origin.python("late", LATE)
    host.set_code("global:python", "raise RuntimeError('an instance must not see this')")
    title = f"Late in {folder.path.split('/')[-1]}"

    page = open_page(server, origin.url)
    screen = Screen(page)
    screen.open("late")
    screen.panel.get_by_title("Actions").click()
    screen.choose("Create template…")
    dialog = page.get_by_role("dialog", name="Create template")
    dialog.get_by_label("Title").fill(title)
    for text in ('"delay"', "15"):
        highlight(dialog.get_by_label("Template code of late"), text)
        dialog.get_by_role("button", name="Add new parameter").click()
    dialog.get_by_label("Parameter text_1").get_by_label("Type").select_option("Column")
    dialog.get_by_label("Parameter text_1").get_by_label("Label").fill("Measure")
    dialog.get_by_label("Parameter number_1").get_by_label("Name").fill("minutes")
    page.keyboard.press("Enter")
    expect(dialog.get_by_label("Template code of late")).to_contain_text("F.col({{{text_1}}}) > {{{minutes}}})")
    dialog.get_by_role("button", name="Create", exact=True).click()
    expect(dialog).to_be_hidden()

    page.goto(host.url)
    screen.open("trips")
    screen.node("trips").get_by_role("button", name="Add a child").click()
    screen.choose("Template…")
    page.get_by_placeholder("Search name, description").fill(title)
    page.keyboard.press("Enter")
    form = screen.panel.get_by_role("form")
    form.get_by_role("button", name="Measure").click()
    page.get_by_role("option", name="wait", exact=True).click()
    form.get_by_label("minutes").fill("30")
    screen.run("late")
    late = host.nodes()["late"]
    assert host.rows(late["id"]) == [["10", "35"]]

    editing = open_page(server, f"/templates/{late['template']['id']}")
    editing.get_by_label("Template code of late").press("Control+a")
    editing.keyboard.insert_text('def late(trips):\n    return trips.where("{{{text_1}}} >= 1")')
    editing.get_by_role("button", name="Save as v2").click()
    expect(editing.get_by_role("alert")).to_contain_text("line 2: {{{text_1}}} is inside a string")
    editing.get_by_label("Template code of late").press("Control+a")
    editing.keyboard.insert_text("def late(trips):\n    return trips.where(F.col({{{text_1}}}) >= {{{minutes}}})")
    editing.get_by_role("button", name="Save as v2").click()
    expect(editing.get_by_role("button", name="Save as v3")).to_be_disabled()

    screen.panel.get_by_role("button", name="Update to v2…").click()
    assert host.nodes()["late"] == late
    expect(page.get_by_role("dialog").locator(".cm-changedLine")).to_contain_text(">=")
    page.get_by_role("button", name="Update", exact=True).click()
    screen.wait("late", "stale")
    screen.run("late")
    assert host.rows(late["id"]) == [["10", "35"], ["40", "30"]]

    screen.panel.get_by_role("button", name="Toggle View").click()
    expect(screen.editor).to_contain_text('F.col("wait") >= 30')
    screen.panel.get_by_role("button", name="Convert to code").click()
    expect(screen.panel.get_by_role("button", name="Toggle View")).to_be_hidden()
    assert host.nodes()["late"]["template"] is None


def test_the_nodes_of_one_template_share_their_parameters(server, open_page):
    folder = Folder(server)
    content = TEMPLATES["Delay summary"].model_dump(mode="json")
    template = folder.api.post("/templates", {"title": "Summary", "folder_id": folder.id, "content": content})
    book = folder.workbook()
    book.sql("trips", "SELECT 1")
    book.post("/template-nodes", {"template": template["id"]})
    page = open_page(server, book.url)
    screen = Screen(page)
    screen.open("lateness")
    form = screen.panel.get_by_role("form")
    expect(form.get_by_label("Flights", exact=True)).to_have_count(0)
    screen.panel.get_by_role("button", name="View Group").click()
    form.get_by_label("Flights", exact=True).select_option(label="trips")
    form.get_by_label("From", exact=True).click()
    for airport in ("EWR", "LGA"):
        page.get_by_role("option", name=airport).click()
    form.get_by_label("Late from (minutes)").fill("-5")
    screen.open("late_flights")
    screen.panel.get_by_role("button", name="Toggle View").click()
    expect(screen.editor).to_contain_text(">= (-5))")
    expect(screen.editor).to_contain_text('isin(["JFK"])')


def test_the_templates_that_ship_run_on_spark_with_awkward_names_and_values(server):
    folder = Folder(server)
    book = folder.workbook()
    book.python(
        "rows",
        f"""
        def rows():
            table = spark.createDataFrame([({ODD_TEXT!r}, -5), ({ODD_TEXT!r}, 3), ("b", 1)], "a string, b long")
            return table.toDF({SUBSTITUTED_COLUMN!r}, {ODD_COLUMN!r})
        """,
    )
    by_group = {"groups": [SUBSTITUTED_COLUMN], "column": ODD_COLUMN}
    cases = {
        "Filter rows by value": (
            {"column": SUBSTITUTED_COLUMN, "values": [ODD_TEXT]},
            [[ODD_TEXT, "-5"], [ODD_TEXT, "3"]],
        ),
        "Filter rows by number": ({"column": ODD_COLUMN, "comparison": "<", "number": "-1"}, [[ODD_TEXT, "-5"]]),
        "Summarise by group": (by_group, [["b", "1", "1", "1.0", "1", "1"], [ODD_TEXT, "2", "-2", "-1.0", "-5", "3"]]),
        "Top N per group": (by_group | {"count": "1"}, [["b", "1", "1"], [ODD_TEXT, "3", "1"]]),
        "Deduplicate": ({"keys": [SUBSTITUTED_COLUMN], "column": ODD_COLUMN}, [["b", "1"], [ODD_TEXT, "3"]]),
        "Histogram": ({"column": ODD_COLUMN, "bins": "2"}, [["-1.0", "3.0", "2"], ["-5.0", "-1.0", "1"]]),
    }
    shipped = {found["title"]: found["id"] for found in book.api.get("/templates") if found["author"] is None}
    assert shipped.keys() == cases.keys()

    def add(title):
        use = {"template": shipped[title], "parents": ["rows"], "since": book.get("/graph")["revision"]}
        return book.post("/template-nodes", use)["graph"]["nodes"][0]["id"]

    ids = {title: add(title) for title in cases}
    book.edit(*({"op": "fill_template", "id": ids[title], "values": values} for title, (values, _) in cases.items()))
    book.succeed(*ids.values())
    assert {title: sorted(book.rows(ids[title])) for title in cases} == {t: rows for t, (_, rows) in cases.items()}
    [unfilled] = book.run(add("Deduplicate")).values()
    assert unfilled["status"] == "failed" and "form first: Key, Order by." in unfilled["failure"]["message"]
