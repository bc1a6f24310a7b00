import datetime as dt
import secrets
import shutil

from playwright.sync_api import expect

from tests.support.clinic_export import clinic
from tests.support.screen import Screen
from tests.support.side_panels import Console, open_side
from tests.support.workbooks import Folder, Workbook

BIG = 2**53 + 1
PATIENTS = {
    "id": [BIG, 2, 3, 4, 5],
    "site": ["Tromsø", "Tromsø", "Oslo", "Oslo", "closed"],
    "age": ["30", "50", "unknown", "25", "99"],
    "seen": [dt.date(2024, month, 1) for month in range(1, 6)],
}


def import_and_bind(server, open_page, folder, tmp_path):
    """The screen of the new workbook."""
    folder.dataset("patients", PATIENTS)
    folder.dataset("weekly_visits", {"id": [BIG, 2], "n": [1, 4]})
    clinic(secrets.token_hex(4)).write(tmp_path / "study" / "exports" / "Clinic")
    (tmp_path / "study" / "pipeline.py").write_text("print('not an export')\n")
    archive = shutil.make_archive(str(tmp_path / "Clinic"), "zip", tmp_path / "study")

    page = open_page(server, f"/folders/{folder.id}")
    page.get_by_role("button", name="New", exact=True).click()
    page.get_by_role("menuitem", name="Import a workbook…").click()
    dialog = page.get_by_role("dialog", name="Import a workbook")
    dialog.get_by_label("Zip to import").set_input_files(archive)
    expect(dialog.get_by_label("Name", exact=True)).to_have_value("Clinic")
    dialog.get_by_role("button", name="Import", exact=True).click()

    guesses = dialog.get_by_label("What was guessed")
    expect(guesses).to_contain_text("sites was restored as a manual-entry table")
    expect(guesses).to_contain_text("fit gets visits as a pandas table")
    expect(guesses).to_contain_text("slope gets fit as a transform input")
    dialog.get_by_role("button", name=f"Use {folder.path}/patients").click()
    expect(dialog.get_by_role("button", name=f"Use {folder.path}/patients")).to_have_count(0)
    dialog.get_by_role("button", name="Choose a dataset for visits").click()
    page.get_by_role("dialog", name="Choose dataset").get_by_text("weekly_visits", exact=True).dblclick()
    expect(dialog.get_by_label("Inputs to bind")).to_contain_text(f"{folder.path}/weekly_visits")
    dialog.get_by_role("button", name="Open workbook").click()
    return Screen(page)


def test_an_export_in_three_languages_is_imported_bound_and_run(server, open_page, tmp_path):
    folder = Folder(server)
    screen = import_and_bind(server, open_page, folder, tmp_path)
    workbook = Workbook(folder.api, folder.find("Clinic"))
    ids = {name: node["id"] for name, node in workbook.nodes().items()}

    screen.run("beds_plot")
    assert sorted(workbook.rows(ids["by_site"])) == [
        ["Oslo", None, "2.5", "2024-04-01", "4"],
        ["Tromsø", "12", "4.0", "2024-02-01", str(BIG)],
    ]
    screen.run("age_plot")
    expect(screen.panel.get_by_role("img", name="Plot 1 of age_plot")).not_to_have_js_property("naturalWidth", 0)

    def plots(name):
        job = workbook.state(ids[name])["job"]
        urls = [f"/api/jobs/{job['id']}/plots/{index}" for index in range(len(job["plots"]))]
        return [screen.page.request.get(url).text().replace(" ", "") for url in urls]

    # A bar for each age that is a number, and then for each site.
    assert [plot.count("rgb(100%,0%,0%)") for plot in plots("age_plot")] == [3, 0]
    assert [plot.count("fill:#00ff00") for plot in plots("beds_plot")] == [2]

    workbook.succeed(ids["link_40"], ids["slope"], ids["unnamed"])
    assert workbook.rows(ids["link_40"]) == [[str(BIG), "41"], ["2", "44"]]
    assert workbook.rows(ids["slope"]) == [["2.5"]]
    assert workbook.rows(ids["unnamed"]) == [["5"]]
    screen.open("fit")
    expect(screen.panel.get_by_text("model/line.json", exact=True)).to_be_visible()

    broken = workbook.run(*(ids[name] for name in ("unfinished", "unnamed_1", "unnamed_2")))
    assert [job["status"] for job in broken.values()] == ["failed"] * 3


def test_an_input_that_the_import_linked_can_be_given_another_dataset(server, open_page, tmp_path):
    folder = Folder(server)
    original, other = folder.workbook(), folder.dataset("this_year", {"n": [2]})
    original.import_dataset("numbers", folder.dataset("last_year", {"n": [1]}))
    (tmp_path / "Copy.zip").write_bytes(folder.api.http.get(f"{original.url}/export").content)

    page = open_page(server, f"/folders/{folder.id}")
    page.get_by_role("button", name="New", exact=True).click()
    page.get_by_role("menuitem", name="Import a workbook…").click()
    dialog = page.get_by_role("dialog", name="Import a workbook")
    dialog.get_by_label("Zip to import").set_input_files(tmp_path / "Copy.zip")
    dialog.get_by_role("button", name="Import", exact=True).click()
    expect(dialog.get_by_label("Inputs to bind")).to_contain_text(f"{folder.path}/last_year")
    dialog.get_by_role("button", name="Choose a dataset for numbers").click()
    page.get_by_role("dialog", name="Choose dataset").get_by_text("this_year", exact=True).dblclick()
    expect(dialog.get_by_label("Inputs to bind")).to_contain_text(f"{folder.path}/this_year")
    assert Workbook(folder.api, folder.find("Copy")).nodes()["numbers"]["dataset"] == other


def test_r_from_the_console_to_nodes_that_take_turns(server, open_page, tmp_path):
    folder = Folder(server)
    workbook = folder.workbook()
    (tmp_path / "note.txt").write_text("uploaded\n")
    server.cli("upload", tmp_path / "note.txt", f"{folder.path}/notes", "--raw")
    workbook.import_dataset("notes", folder.find("notes"))
    workbook.add("r", "slow", "slow <- function() Sys.sleep(3600)")
    screen = Screen(page := open_page(server, workbook.url))

    global_code = open_side(page, "Global code")
    global_code.get_by_role("radio", name="R", exact=True).click()
    global_code.locator(".cm-content").fill("read_note <- function(x) readLines(x$fileSystem()$get_path('note.txt'))")
    console = Console(page)
    console.panel.get_by_role("radio", name="R", exact=True).click()
    expect(console.run("toupper(read_note(notes))").get_by_label("Value")).to_have_text('[1] "UPLOADED"')

    screen.add_child("notes", "R", "quick", "quick <- function(notes) data.frame(note = read_note(notes))")
    screen.run("slow", until="running")
    try:
        screen.run("quick", until="queued")
        expect(screen.node("quick")).to_contain_text("Queueing in Code Workbook")
    finally:
        folder.api.post("/jobs/cancel", {"ids": [workbook.state("slow")["job"]["id"]]})
    screen.wait("quick", "current")
    assert workbook.rows(workbook.nodes()["quick"]["id"]) == [["uploaded"]]
