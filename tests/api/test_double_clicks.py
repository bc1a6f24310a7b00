"""Double clicks and lost answers, in the browser."""

from playwright.sync_api import expect

from tests.support.workbooks import Folder


def click_twice(page, button, between=lambda: None):
    """A double click whose second half waits for `between`."""
    button.hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        if count == 1:
            between()


def test_a_double_click_on_run_all_runs_once_and_another_click_runs_again(server, open_page):
    book = Folder(server).workbook()
    book.sql("one", "SELECT 1 AS n")
    page = open_page(server, book.url)
    answers = []
    page.on("response", lambda answer: "/runs" in answer.url and answers.append(answer))
    button = page.get_by_role("button", name="Run all", exact=True)

    def builds(count):
        while len(answers) < count:
            page.wait_for_timeout(20)
        # A later run would otherwise join this one, with a key of its own too.
        book.api.post("/jobs/cancel", {"ids": answers[-1].json()["jobs"]})
        return len({answer.json()["build"] for answer in answers})

    button.dblclick()
    assert builds(2) == 1
    click_twice(page, button, lambda: builds(3))
    assert builds(4) == 2
    button.click()
    assert builds(5) == 3


def test_a_double_click_on_undo_undoes_twice(server, open_page):
    page = open_page(server, Folder(server).workbook().url)
    nodes, tools = page.locator("[data-node]"), page.get_by_role("toolbar", name="Graph tools")
    for count in (1, 2):
        tools.get_by_role("button", name="New Transform").click()
        page.get_by_role("menuitem", name="SQL", exact=True).click()
        expect(nodes).to_have_count(count)
    undo = tools.get_by_role("button", name="Undo")
    click_twice(page, undo, lambda: expect(nodes).to_have_count(1))
    expect(nodes).to_have_count(0)
    undo.click(force=True)
    expect(page.get_by_text("There is nothing to undo.")).to_be_visible()


def test_an_append_whose_answer_is_lost_succeeds_once(server, open_page):
    folder = Folder(server)
    dataset = folder.upload("rows", "rows.csv", b"n\n1\n")
    page = open_page(server, f"/datasets/{dataset}")
    dialog = page.get_by_role("dialog")

    def lose_answer(route):
        route.fetch()
        route.abort()

    def append():
        page.get_by_role("button", name="Upload", exact=True).click()
        file = {"name": "more.csv", "mimeType": "text/csv", "buffer": b"n\n2\n"}
        dialog.get_by_label("Files to upload").set_input_files(file)
        dialog.locator("label", has=page.get_by_role("radio", name="Append")).click()
        dialog.get_by_role("button", name="Append").click()

    page.route("**/commit", lose_answer, times=1)
    append()
    expect(dialog).to_have_count(0)
    expect(page.get_by_text("2 rows").first).to_be_visible()

    # The same file again is meant. This time the server stays out of reach until the user tries again.
    page.route("**/commit", lose_answer)
    append()
    expect(dialog.get_by_role("alert")).to_contain_text("Can't reach the server.")
    page.unroute("**/commit")
    dialog.get_by_role("button", name="Append").click()
    expect(dialog).to_have_count(0)
    expect(page.get_by_text("3 rows").first).to_be_visible()


def test_revoking_takes_one_token_and_leaves_a_new_one_in_sight(server, open_page):
    api = server.api("token reaper")
    for name in ("oldest", "older"):
        api.post("/tokens", {"name": name})
    page = open_page(server, "/account", "token reaper")
    page.get_by_placeholder("What is it for?").fill("new")
    page.get_by_role("button", name="Create token").dblclick()
    secret, revoke = page.get_by_label("New token"), page.get_by_role("button", name="Revoke")
    expect(revoke).to_have_count(3)

    # The next token's button moves under the pointer.
    click_twice(page, revoke.nth(1), lambda: expect(revoke).to_have_count(2))
    expect(secret).to_be_visible()
    revoke.first.click()
    expect(secret).to_have_count(0)
    assert [token["name"] for token in api.get("/tokens")] == ["oldest"]
