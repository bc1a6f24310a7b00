"""The forms of a no-code node, filled in as a user would."""

import re

from playwright.sync_api import expect

from tests.support.screen import RUN_TIMEOUT


class Fields:
    """The fields of one step, or of one row in it, by their labels."""

    def __init__(self, steps, place):
        self.steps, self.page, self.place = steps, steps.page, place

    def _field(self, label):
        return self.place.get_by_label(label, exact=True)

    def row(self, name):
        """Such as "Condition 1", "Column 2", "Key 1" or "Sort key 1"."""
        return Fields(self.steps, self.place.get_by_role("group", name=name, exact=True))

    def click(self, text):
        self.steps.settle()
        self.place.get_by_role("button", name=text, exact=True).click()
        return self

    def pick(self, label, *columns):
        """One column, or several where the field takes several."""
        self.steps.settle()
        self._field(label).click()
        choices = self.page.locator(".picker-choices")
        for column in columns:
            choices.get_by_role("option", name=column, exact=True).click()
        if self._field(label).evaluate("field => field.tagName") == "INPUT":
            self._field(label).press("Escape")
        expect(choices).to_have_count(0)
        return self

    def choose(self, label, option):
        """By the option's value or by its words."""
        self._field(label).select_option(option)
        return self

    def type(self, label, text):
        self._field(label).fill(text)
        return self

    def list(self, label, *values):
        for value in values:
            self._field(label).fill(value)
            self._field(label).press("Enter")
        return self


class StepForms:
    """The no-code node that is open."""

    def __init__(self, screen):
        self.page = screen.page
        self.form = screen.panel.get_by_role("form", name=re.compile("^Steps of "))
        self.cards = self.form.get_by_role("listitem", name=re.compile(r"^Step \d"))
        self.preview_pane = screen.panel.get_by_role("region", name="Step preview")
        self._saving = screen.panel.get_by_role("status", name="Saving")

    @classmethod
    def add_child(cls, screen, parent, name):
        screen.open(parent)
        screen.node(parent).get_by_role("button", name="Add a child").click()
        screen.choose("No-code")
        expect(screen.selected).to_have_attribute("data-node", re.compile("^unnamed"))
        expect(screen.panel.get_by_label("First input")).to_be_focused()
        screen.rename(screen.selected.get_attribute("data-node"), name)
        return cls(screen)

    def settle(self):
        """Waits until what was entered is saved and checked."""
        expect(self._saving).to_have_text("Saved")
        expect(self.form).to_have_attribute("aria-busy", "false")

    def add(self, kind):
        """`kind` is as in the menu, such as "Computed column"."""
        count = self.cards.count()
        self.form.get_by_role("button", name="Add step").click()
        self.page.get_by_role("menuitem", name=kind, exact=True).click()
        expect(self.cards).to_have_count(count + 1)
        expect(self.page.get_by_role("menuitem")).to_have_count(0)
        return Fields(self, self.card(count + 1))

    def card(self, number):
        return self.cards.nth(number - 1)

    def problems(self, number):
        return self.card(number).locator(".step-problem")

    def command(self, number, text):
        self.card(number).get_by_title("More about this step").click()
        self.page.get_by_role("menuitem", name=text, exact=True).click()
        expect(self.page.get_by_role("menuitem")).to_have_count(0)

    def preview(self, number):
        self.card(number).get_by_role("button", name="Preview this step").click()
        expect(self.preview_pane).to_contain_text(f"After step {number}")
        expect(self.preview_pane).to_have_attribute("aria-busy", "false", timeout=RUN_TIMEOUT)
        return self.preview_pane
