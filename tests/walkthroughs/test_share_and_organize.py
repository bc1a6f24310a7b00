from playwright.sync_api import expect

from tests.support.screen import Screen
from tests.support.side_panels import open_side
from tests.support.workbooks import Folder, Workbook


def option(within, name):
    return within.get_by_role("option", name=name, exact=True)


def pick_folder(page, path, confirm):
    picker = page.get_by_role("dialog")
    picker.get_by_role("button", name="Projects", exact=True).click()
    *above, last = path.strip("/").split("/")
    for name in above:
        picker.get_by_role("button", name=f"Open {name}", exact=True).click()
    option(picker, last).click()
    picker.get_by_role("button", name=confirm).click()
    expect(picker).to_have_count(0)


def share(page, user):
    page.get_by_role("button", name="Share", exact=True).click()
    page.get_by_placeholder("Add a user or group").press_sequentially(user)
    option(page, user).click()
    page.get_by_role("dialog").get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_label(f"Role of {user}")).to_have_value("viewer")
    page.get_by_role("dialog").get_by_role("button", name="Close").click()


def test_a_workbook_moves_from_home_into_a_project_and_is_shared_with_a_viewer(server, open_page):
    # A picker draws only the rows in sight, and other tests leave many folders in this project.
    team = Folder(server, name="a team")
    api = team.api
    data, _ = (api.post("/folders", {"name": name, "folder_id": team.id})["id"] for name in ("data", "workbooks"))
    home = api.get("/me")["home_id"]
    workbook = Workbook(api, api.post("/workbooks", {"name": "Fares", "folder_id": home})["id"])
    workbook.sql("fares", "SELECT * FROM VALUES ('JFK', 120), ('EWR', 80) AS t(origin, fare)", saved=True)
    workbook.sql("fare_total", "SELECT sum(fare) AS total FROM fares", saved=True)
    workbook.succeed()
    before = {name: workbook.state(name)["dataset"] for name in ("fares", "fare_total")}

    page = open_page(server, f"/folders/{home}")
    option(page, "Fares").click(button="right")
    page.get_by_role("menuitem", name="Move…").click()
    pick_folder(page, f"{team.path}/workbooks", "Move here")
    page.get_by_text("Bring the 2 datasets").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Move").click()
    expect(option(page, "Fares")).to_have_count(0)
    expect(option(page, "fare_total")).to_be_visible()

    page.goto(workbook.url)
    screen = Screen(page)
    expect(page.get_by_label("Breadcrumb")).to_contain_text("workbooks")
    page.get_by_role("button", name="Output").click()
    expect(page.get_by_role("menu")).to_contain_text("A saved dataset follows its own permissions")
    screen.choose("Change folder…")
    expect(page.get_by_label("Move existing datasets")).to_be_checked()
    pick_folder(page, f"{team.path}/data", "Use this folder")
    page.get_by_role("button", name="Output").click()
    expect(page.get_by_role("menuitem", name=f"{team.path}/data")).to_be_visible()
    page.keyboard.press("Escape")
    moved = {item["name"]: item["id"] for item in api.get("/resources", place=data)["items"]}
    assert moved == {name: dataset["id"] for name, dataset in before.items()}
    assert {name: workbook.state(name)["dataset"] for name in before} == before
    screen.wait("fare_total", "current")

    server.cookies("vera")
    share(page, "vera")
    viewer = Screen(open_page(server, workbook.url, "vera"))
    viewer.open("fare_total")
    expect(viewer.editor).to_have_text("SELECT sum(fare) AS total FROM fares")
    expect(viewer.page.get_by_role("button", name="Run all", exact=True)).to_be_disabled()
    expect(viewer.editor).to_have_attribute("aria-readonly", "true")
    expect(open_side(viewer.page, "Console").get_by_role("textbox")).to_have_count(0)
    as_viewer = workbook.seen_by(server.api("vera"))
    as_viewer.post("/runs", {"scope": "all"}, status=403)
    as_viewer.post("/console/python", {"text": "1"}, status=403)
    assert as_viewer.state("fare_total")["dataset"] is None

    page.goto(f"/folders/{data}")
    share(page, "vera")
    expect(viewer.panel.get_by_role("gridcell", name="200", exact=True)).to_be_visible()

    page.goto(workbook.url)
    screen.open("fare_total")
    screen.set_code("SELECT sum(fare) + 1 AS total FROM fares")
    screen.run("fare_total")
    expect(viewer.panel.get_by_role("gridcell", name="201", exact=True)).to_be_visible()
