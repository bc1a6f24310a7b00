"""The Data Lineage screen, as a user drives it."""


class LineageScreen:
    def __init__(self, page):
        self.page = page
        self.graph = page.get_by_role("region", name="Lineage graph")
        self.nodes = self.graph.locator(".lineage-card")
        self.selected = self.graph.locator(".lineage-card[aria-current=true] strong")
        self.plan = page.get_by_role("list", name="Build plan").get_by_role("listitem")

    def node(self, name):
        return self.graph.get_by_role("group", name=name, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def select(self, first, *others):
        self.button("Fit").click()
        self.node(first).click()
        for name in others:
            self.node(name).click(modifiers=["Control"])

    def menu(self, menu, item):
        self.button(menu).click()
        self.page.get_by_role("menuitem", name=item).click()

    def panel(self, name):
        tab = self.page.get_by_role("navigation", name="Side panels").get_by_role("button", name=name)
        if tab.get_attribute("aria-pressed") != "true":
            tab.click()
        return self.page.get_by_role("complementary", name=name)

    def preview(self, strategy):
        self.panel("Builds").get_by_text(strategy).click()
        self.button("Next").click()

    def place_of(self, name):
        return self.node(name).locator("..").evaluate("node => node.style.transform")
