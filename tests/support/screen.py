"""The workbook screen, driven as a user would."""

import re
from textwrap import dedent

from playwright.sync_api import expect

RUN_TIMEOUT = 240_000


class Screen:
    def __init__(self, page):
        self.page = page
        self.canvas = page.get_by_role("region", name="Graph", exact=True)
        self.contents = page.get_by_role("complementary", name="Contents")
        self.panel = page.locator(".workbook-node")
        self.editor = self.panel.locator(".cm-content").first
        expect(self.canvas).to_be_visible()

    def node(self, name):
        return self.page.locator(f'[data-node="{name}"]')

    @property
    def selected(self):
        return self.page.locator('[data-node][aria-current="true"]')

    def open(self, name):
        """Selects the node and brings it into view, wherever it is."""
        self.contents.get_by_role("option", name=name, exact=True).click()
        expect(self.selected).to_have_attribute("data-node", name)

    def choose(self, text):
        self.page.get_by_role("menuitem", name=text, exact=True).click()

    def command(self, text):
        self.page.keyboard.press("Control+p")
        self.page.get_by_role("combobox", name="Type a command").fill(text)
        self.page.keyboard.press("Enter")

    def import_dataset(self, name):
        self.page.get_by_role("button", name="Import Dataset").click()
        dialog = self.page.get_by_role("dialog")
        dialog.get_by_placeholder("Search everywhere").fill(name)
        dialog.get_by_text(name, exact=True).first.dblclick()
        expect(self.selected).to_have_attribute("data-node", name)

    def add(self, kind, name, code=None):
        """A transform with no parent. `kind` is "Python" or "SQL"."""
        self.canvas.press("Escape")
        self.page.get_by_role("button", name="New Transform").click()
        self._finish_adding(kind, name, code)

    def add_child(self, parent, kind, name, code=None):
        self.open(parent)
        self.node(parent).get_by_role("button", name="Add a child").click()
        self._finish_adding(kind, name, code)

    def _finish_adding(self, kind, name, code):
        self.choose(kind)
        expect(self.selected).to_have_attribute("data-node", re.compile("^unnamed"))
        expect(self.editor).to_be_focused()
        self.rename(self.selected.get_attribute("data-node"), name)
        if code is not None:
            self.set_code(code)

    def rename(self, name, to):
        self.open(name)
        self.canvas.press("F2")
        field = self.node(name).get_by_label("Node name")
        field.fill(to)
        field.press("Enter")
        expect(self.node(to).locator("strong")).to_have_text(to)

    def set_code(self, code):
        """Replaces the open node's code."""
        self.editor.press("Control+a")
        self.page.keyboard.insert_text(dedent(code).lstrip("\n"))

    def run(self, name, until="current"):
        """With `until=None`, it returns as soon as the run is accepted."""
        self.open(name)
        with self.page.expect_response(re.compile("/runs")) as accepted:
            self.canvas.press("Control+Enter")
        assert accepted.value.ok, accepted.value.text()
        if until:
            # The node may still show its last run.
            expect(self.node(name)).to_have_attribute("data-job", re.compile("|".join(accepted.value.json()["jobs"])))
            self.wait(name, until)

    def wait(self, name, state):
        """new, queued, running, current, stale, failed, stopped, unbound or hidden."""
        expect(self.node(name)).to_have_attribute("data-state", state, timeout=RUN_TIMEOUT)
