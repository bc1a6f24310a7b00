"""Edits to the example's objects reach their writeback datasets, and a workbook below them, on a schedule."""

from datetime import datetime

from playwright.sync_api import expect

from tests.lineage.screen import LineageScreen
from tests.support.clock import ClockedServer
from tests.support.server import eventually
from tests.support.workbooks import ACTIVE, Folder

ALERTS, PASSENGERS, LINKS = "flight_alert_writeback", "passenger_writeback", "passenger_flight_alerts_writeback"
GROUPS = {"Flight Alerts checks": [ALERTS], "Passengers checks": [PASSENGERS, LINKS]}
ASSIGNED = f"""
    SELECT a.assignee, a.priority, l.passenger_id FROM {ALERTS} a JOIN {LINKS} l USING (alert_id)
    WHERE a.status = 'Assigned' AND l.passenger_id = 'P0007'
"""


def test_edits_flow_back_into_the_pipeline(tmp_path, open_page):
    with ClockedServer(tmp_path, EXAMPLE=1) as server:
        api = server.api()
        ids = {item["name"]: item["id"] for item in api.get("/resources", kinds="dataset", search="writeback")["items"]}
        assert ids.keys() == {ALERTS, PASSENGERS, LINKS}

        def heads():
            return {name: api.get(f"/datasets/{id}")["head"]["id"] for name, id in ids.items()}

        def first_alert(name, column):
            query = {"filters": [{"column": column, "op": "eq", "value": "1"}]}
            return api.post(f"/transactions/{heads()[name]}/table/page", query)["rows"]

        build = api.post("/builds", {"datasets": list(ids.values())})["id"]
        eventually(lambda: api.get(f"/builds/{build}")["status"] not in ACTIVE)
        before = heads()

        # An alert is edited, assigned and linked. It shows at once, and the datasets stay as they are.
        page = open_page(server, "/objects", timezone_id="UTC")
        page.get_by_role("region", name="Object types").get_by_text("Flight Alert", exact=True).click()
        row = page.get_by_role("row").nth(1)
        row.get_by_text("Open").click()
        panel, dialog = page.get_by_role("complementary", name="Object"), page.get_by_role("dialog")
        panel.get_by_label("Priority").fill("Urgent")
        panel.get_by_role("button", name="Save").click()
        expect(row).to_contain_text("Urgent")
        expect(panel.get_by_role("button", name="Discard")).to_be_hidden()
        panel.get_by_role("button", name="Assign alert").click()
        dialog.get_by_label("Assignee").fill("Noor")
        dialog.get_by_role("button", name="Submit").click()
        expect(row).to_contain_text("AssignedNoor")
        linked = panel.get_by_role("region", name="Linked Passenger")
        linked.get_by_role("button", name="Link", exact=True).click()
        dialog.get_by_label("Passenger").fill("P0007")
        page.get_by_role("option", name="P0007").click()
        dialog.get_by_role("button", name="Link", exact=True).click()
        expect(linked).to_contain_text("P0007")
        expect(dialog).to_be_hidden()
        expect(page.get_by_text("2 edits waiting")).to_be_visible()
        page.get_by_role("link", name=ALERTS).click()
        expect(page.get_by_text("Out of date")).to_be_visible()
        expect(page.get_by_text("2 edits waiting")).to_be_visible()
        assert heads() == before

        # The saved graph expands to all three writeback datasets.
        page.goto("/projects")
        for name in ("Flight Alerts", "documentation", "Flight Alerts pipeline"):
            page.get_by_role("main").get_by_text(name, exact=True).dblclick()
        screen = LineageScreen(page)
        for side, name, added in [
            ("parents", "Flight Alert", ALERTS),
            ("parents", "Passenger", PASSENGERS),
            ("children", "passenger_flight_alerts", LINKS),
        ]:
            screen.button("Fit").click()
            screen.button(f"Add the {side} of {name}").click()
            expect(screen.node(added)).to_be_attached()
        expect(screen.nodes).to_have_count(8)
        screen.select(ALERTS, PASSENGERS, LINKS)

        screen.button("Schedules").click()
        screen.button("Create new schedule").click()
        page.get_by_label("Name", exact=True).fill("Flight Alerts Writeback")
        page.get_by_label("Description").fill("Brings people's edits into the pipeline")
        page.get_by_label("Frequency").select_option(label="By hour")
        page.get_by_label("Every", exact=True).select_option("12")
        page.get_by_label("Minute", exact=True).select_option("15")
        page.get_by_text("Advanced options").click()
        page.get_by_text("Abort build on failure").click()
        page.get_by_label("Retries").select_option("2")
        page.get_by_role("form", name="Schedule").get_by_role("button", name="Save").click()
        expect(page.get_by_text("aborts on failure · up to 3 attempts, 1 min apart")).to_be_visible()

        health = screen.panel("Health")
        health.get_by_label("Kind of check").select_option(label="Time Since Last Updated")
        health.get_by_label("At most", exact=True).fill("13")
        for group, names in GROUPS.items():
            screen.select(*names)
            health.get_by_label("Group", exact=True).select_option(label=group)
            health.get_by_role("button", name=f"Add check to {len(names)} dataset").click()
            expect(page.get_by_text(f"Added the check to {len(names)} dataset")).to_be_visible()
        for group in api.get("/health/groups"):
            checks = api.get("/health/checks", group=group["id"])["checks"]
            assert {check["dataset_id"] for check in checks} == {ids[name] for name in GROUPS[group["name"]]}
            assert {check["definition"]["rule"]["maximum"] for check in checks} == {13 * 3600}

        def next_run():
            [schedule], earlier = api.get("/schedules")["items"], heads()
            due = datetime.fromisoformat(schedule["next_times"][0])
            assert (due.hour % 12, due.minute) == (0, 15)
            server.move_clock(seconds=(due - server.now()).total_seconds())
            eventually(lambda: not earlier.items() & heads().items())

        next_run()
        assert first_alert(ALERTS, 0)[0][5:8] == ["Urgent", "Assigned", "Noor"]
        assert ["P0007", "1"] in first_alert(LINKS, 1)

        folder = Folder(server)
        book = folder.workbook()
        for name in (ALERTS, LINKS):
            book.import_dataset(name, ids[name])
        book.sql("assigned", ASSIGNED, saved=True)
        book.succeed("assigned")
        assert book.rows("assigned") == [["Noor", "Urgent", "P0007"]]

        def statuses():
            asked = server.now()

            def evaluated():
                checks = api.get("/health/checks")["checks"]
                return all(datetime.fromisoformat(check["latest"]["at"]) >= asked for check in checks) and checks

            for check in api.get("/health/checks")["checks"]:
                api.post(f"/health/checks/{check['id']}/evaluate")
            return [check["status"] for check in eventually(evaluated)]

        # A quiet day: the checks stay green, and there is nothing to rebuild below.
        next_run()
        next_run()
        server.move_clock(hours=2)
        assert statuses() == ["passing"] * 3
        assert api.post(f"/lineage/datasets/{folder.find('assigned')}/reasons", {}) == []
    assert "Traceback" not in server.log.read_text()
