"""The pages of connections, syncs and exports, as a user drives them. A function returns once its page shows."""

import re

from playwright.sync_api import expect


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def field(within, label):
    return within.get_by_label(label, exact=True)


def id_in_address(page):
    return re.search(r"[\da-f-]{36}", page.url)[0]


def pick(dialog, label, name):
    """Chooses in a picker of one table or column."""
    button(dialog, label).click()
    choices = dialog.page.locator(".bp6-select-popover")
    choices.get_by_role("combobox").or_(choices.get_by_role("textbox")).fill(name)
    choices.get_by_role("option", name=name, exact=True).click()
    expect(button(dialog, label)).to_have_text(name)
    expect(choices).to_have_count(0)


def add(dialog, label, *names):
    """Adds columns to a picker of several."""
    for name in names:
        field(dialog, label).fill(name)
        expect(dialog.page.locator(".picker-choices").get_by_role("option", name=name, exact=True)).to_be_visible()
        field(dialog, label).press("Enter")
        expect(dialog.locator(".bp6-tag").get_by_text(name, exact=True)).to_be_visible()
    dialog.get_by_role("heading").first.click()


def open_new_connection(page):
    """Starts on a folder's page."""
    button(page, "New").click()
    page.get_by_role("menuitem", name="Connection").click()
    return page.get_by_role("dialog", name="New connection")


def connect(page, name, url, password=None):
    """Makes a connection from a folder's page, after a test that must pass."""
    dialog = open_new_connection(page)
    field(dialog, "URL").fill(url)
    if password:
        field(dialog, "Password").fill(password)
    field(dialog, "Name").fill(name)
    button(dialog, "Test connection").click()
    expect(dialog.get_by_role("status", name="Outcome of the test")).to_be_visible()
    button(dialog, "Create").click()
    return ConnectionPage(page)


def export(page, table=None, file=None, key=(), name=None, takes_over=False):
    """Exports the dataset whose page is open, through the user's only connection, and starts the first send."""
    button(page, "Export…").click()
    dialog = page.get_by_role("dialog", name="New export")
    field(dialog, "Table" if table else "File").fill(table or file)
    if key:
        dialog.get_by_text("Upsert by key", exact=True).click()
        add(dialog, "Key", *key)
    if takes_over:
        dialog.get_by_text(re.compile(f"^(Replace all|Overwrite) rows of {table}$")).click()
    if name:
        field(dialog, "Name").fill(name)
    button(dialog, "Create and send").click()
    return TransferPage(page, "Export")


class ConnectionPage:
    def __init__(self, page):
        self.page = page
        expect(page.get_by_role("tab", name="Used by")).to_be_visible()
        self.id = id_in_address(page)
        self.preview = page.get_by_role("region", name="Preview")
        self.entries = page.get_by_role("listbox").get_by_role("option")

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def choose(self, name):
        """Previews a table or a file."""
        (entry := self.page.get_by_role("listbox").get_by_role("option", name=name, exact=True)).click()
        expect(entry).to_have_attribute("aria-selected", "true")

    def use(self, name):
        """The row of a sync or an export, on the tab Used by."""
        return self.page.get_by_role("row", name=name, exact=True)

    def open_sync(self):
        button(self.page, "Sync…").click()
        return self.page.get_by_role("dialog", name="New sync")

    def sync(self, table, mode=None, cursor=None, name=None):
        """Makes a sync, and starts its first build. The key, and a cursor that is not given, are the suggested ones."""
        self.choose(table)
        dialog = self.open_sync()
        expect(dialog.get_by_role("columnheader").first).to_be_visible()
        if mode:
            dialog.get_by_text(mode, exact=True).click()
        if cursor:
            pick(dialog, "Cursor", cursor)
        if name:
            field(dialog, "Name").fill(name)
        button(dialog, "Create and build").click()
        return TransferPage(self.page, "Sync")


class TransferPage:
    """The page of a synced dataset, if `kind` is "Sync", or of an export, if it is "Export"."""

    def __init__(self, page, kind):
        self.page, self.kind = page, kind
        self.panel = page.get_by_role("region", name=kind, exact=True)
        expect(self.panel).to_be_visible()
        self.id = id_in_address(page)
        self.error = self.panel.get_by_role("alert")

    def fact(self, name):
        """Mode, Last synced, Data last changed, Destination, Last sent, Schedule or Last job."""
        return self.panel.get_by_role("group", name=name, exact=True).get_by_role("definition")

    def wait(self, words="Succeeded"):
        expect(self.fact("Last job")).to_contain_text(words)

    def run(self, until="Succeeded"):
        """Chooses Sync now or Send now, and waits for that build's job."""
        with self.page.expect_response(re.compile(r"/api/builds\?")) as accepted:
            button(self.page, "Sync now" if self.kind == "Sync" else "Send now").click()
        assert accepted.value.ok, accepted.value.text()
        own = re.compile(rf"/builds/{accepted.value.json()['id']}\?")
        expect(self.fact("Last job").get_by_role("link")).to_have_attribute("href", own)
        self.wait(until)

    def settings(self):
        button(self.panel, "Settings").click()
        return self.page.get_by_role("dialog")
