"""The panels at the right of the workbook screen."""

from playwright.sync_api import expect

from tests.support.screen import RUN_TIMEOUT


def open_side(page, name):
    page.get_by_role("navigation", name="Side panels").get_by_role("button", name=name).click()
    return page.get_by_role("complementary", name=name, exact=True)


class Console:
    def __init__(self, page):
        self.page = page
        self.panel = open_side(page, "Console")
        self.prompt = self.panel.locator(".console-input .cm-content")
        self.commands = self.panel.get_by_role("article")

    def button(self, name):
        return self.panel.get_by_role("button", name=name, exact=True)

    def enter(self, text):
        self.prompt.focus()
        self.page.keyboard.insert_text(text)
        self.page.keyboard.press("Enter")

    def run(self, text, until="succeeded"):
        """The command's entry, once it has that status."""
        entry = self.commands.nth(self.commands.count())
        self.enter(text)
        expect(entry).to_have_attribute("data-status", until, timeout=RUN_TIMEOUT)
        return entry
