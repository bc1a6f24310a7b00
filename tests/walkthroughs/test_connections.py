"""Orders come from a database on a schedule, pass an incremental node, and their summary goes back to a table."""

import re
from datetime import datetime

from playwright.sync_api import expect

from tests.support import connection_pages as pages
from tests.support.clock import ClockedServer
from tests.support.connection_pages import button
from tests.support.screen import RUN_TIMEOUT
from tests.support.sources import Source
from tests.support.workbooks import Folder, Workbook

LATEST = """
SELECT id, max_by(region, updated_at) AS region, max_by(amount, updated_at) AS amount FROM orders GROUP BY id
"""
SUMMARY = "SELECT region, sum(amount) AS revenue FROM latest {} GROUP BY region"
PEEK = """
def peek():
    import glob
    found = []
    for path in [{key!r}, {database!r}, *glob.glob("/proc/*/environ"), *glob.glob("/proc/*/cmdline")]:
        try:
            found.append(open(path, "rb").read())
        except OSError:
            found.append(path.encode() + b" is closed")
    print(found)
"""
MAY_CONNECT = """
from django.contrib.auth.models import Permission, User
User.objects.get(username="loader").user_permissions.add(Permission.objects.get(codename="make_connections"))
"""


def test_from_a_database_to_a_table_on_a_schedule(tmp_path, open_page):
    def sent():
        return {region: str(revenue) for region, revenue in shop.run("SELECT region, revenue FROM revenue")}

    def next_night():
        [schedule], runs = folder.api.get("/schedules")["items"], history.count()
        server.move_clock(seconds=(datetime.fromisoformat(schedule["next_times"][0]) - server.now()).total_seconds())
        expect(history).to_have_count(runs + 1)
        expect(history.first).to_contain_text("Succeeded", timeout=RUN_TIMEOUT)

    shop = Source("postgresql")
    shop.run(
        "CREATE TABLE orders (id int PRIMARY KEY, region text, amount numeric(8, 2))",
        "ALTER TABLE orders ADD updated_at timestamptz DEFAULT now()",
        "INSERT INTO orders VALUES (1, 'north', 10.10), (2, 'south', 20), (3, 'north', 0.20)",
    )
    with ClockedServer(tmp_path) as server:
        folder = Folder(server, user="loader")
        server.shell(MAY_CONNECT)
        page = open_page(server, f"/folders/{folder.id}", user="loader")
        connection = pages.connect(page, "shop", shop.url, shop.secret)
        orders = connection.sync("orders", "New rows", cursor="updated_at")
        orders.wait()
        expect(page.get_by_text("3 rows · 4 columns")).to_be_visible()

        book = folder.workbook()
        book.import_dataset("orders", orders.id)
        book.sql("latest", LATEST, saved=True)
        book.write("latest", "merge", "id", new=["orders"])
        book.sql("summary", SUMMARY.format(""), saved=True)
        book.succeed()
        page.goto(f"/datasets/{folder.find('summary')}")
        export = pages.export(page, table="revenue")
        export.wait()
        assert sent() == {"north": "10.30", "south": "20.00"}

        # One schedule, on the export, builds all that leads to it.
        button(page, "Manage Schedules").click()
        button(page, "Create new schedule").click()
        page.get_by_label("Name", exact=True).fill("Nightly")
        page.get_by_label("Hour", exact=True).select_option(label=f"{(server.now().hour + 12) % 24:02}")
        button(page, "Save").click()
        expect(page.get_by_text("It has not run yet.")).to_be_visible()
        history = page.get_by_role("list", name="History").get_by_role("listitem")
        shop.run(
            "INSERT INTO orders VALUES (4, 'west', 7)",
            "UPDATE orders SET amount = 25.55, updated_at = now() WHERE id = 2",
        )
        next_night()
        assert sent() == {"north": "10.30", "south": "25.55", "west": "7.00"}
        job = folder.api.get(f"/jobs/{book.state('latest')['job']['id']}")
        assert (job["interactive"], job["incremental"], job["rows_added"]) == (False, True, 1)
        next_night()
        expect(history.first).to_contain_text("1 built, 3 up to date")

        # Neither the preview of a merge, nor the merge, sends anything.
        book.post("/branches", {"name": "dev"})
        dev = Workbook(book.api, book.id, "dev", book.path)
        dev.set_code("summary", SUMMARY.format("WHERE amount > 10"))
        before = shop.run("SELECT xmin::text, * FROM revenue")
        page.goto(f"/merges/{dev.post('/merges', {})['id']}")
        button(page, "Run Affected").click()
        expect(page.get_by_text(re.compile(r"3 → 2")).first).to_be_visible(timeout=RUN_TIMEOUT)
        button(page, "Merge branch").click()
        page.get_by_role("alertdialog").get_by_role("button", name="Merge").click()
        expect(button(page, "Merge branch")).to_have_count(0)
        assert shop.run("SELECT xmin::text, * FROM revenue") == before
        page.goto(f"/datasets/{export.id}")
        export.run()
        assert sent() == {"north": "10.10", "south": "25.55"}

        # A colleague can use the connection, and can't get its password from a page, the API or a node.
        folder.share("colleague", "editor")
        colleague, api = open_page(server, f"/connections/{connection.id}", user="colleague"), server.api("colleague")
        pages.ConnectionPage(colleague).choose("orders")
        expect(colleague.get_by_role("region", name="Preview")).to_contain_text("25.55")
        routes = ["/connections", f"/connections/{connection.id}", f"/datasets/{orders.id}/transfer"]
        synced = api.get(routes[-1])["transfer"]["job"]["id"]
        routes += [f"/jobs/{synced}", f"/jobs/{synced}/log"]
        heard = [colleague.content(), *(repr(api.get(route)) for route in routes)]
        elsewhere = {"url": shop.url.replace("127.0.0.1", "localhost"), "version": 1}
        api.call("PUT", f"/connections/{connection.id}", elsewhere, status=403)
        api.post("/connection-tests", {"id": connection.id, "draft": elsewhere}, status=403)
        theirs = book.seen_by(api)
        key, database = (str(server.home / name) for name in ("connections-key", "flintbook.sqlite3"))
        theirs.python("peek", PEEK.format(key=key, database=database))
        log = api.get(f"/jobs/{theirs.succeed('peek')['peek']['id']}/log")["text"]
        assert f"{key} is closed" in log and f"{database} is closed" in log
        assert shop.url in "".join(heard) and shop.secret not in "".join([*heard, log])
    assert "Traceback" not in server.log.read_text() and shop.secret not in server.log.read_text()
