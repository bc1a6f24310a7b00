"""Drags and types in a 250-node workbook and a 10-node one, and counts redrawn nodes: python -m benchmarks.canvas"""

import shutil
from collections.abc import Callable
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, expect, sync_playwright

from tests.support.screen import Screen
from tests.support.server import Server
from tests.support.workbooks import Folder, Workbook

SIZES = (10, 250)
ROUNDS = 3
STEPS = 40
NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
WATCH = """() => {
  window.watcher?.disconnect();
  window.redrawn = new Set();
  window.watcher = new MutationObserver((records) => {
    for (const { target } of records) {
      const node = (target.closest ? target : target.parentElement)?.closest(".react-flow__node");
      if (node) redrawn.add(node.dataset.id);
    }
  });
  const everything = { subtree: true, childList: true, attributes: true, characterData: true };
  watcher.observe(document.querySelector(".canvas"), everything);
}"""


def make_workbook(folder: Folder, size: int) -> Workbook:
    """Chains of ten nodes."""
    workbook = folder.workbook(f"{size} nodes")
    edits = [
        {"op": "add_node", "id": f"n{n}", "name": f"n{n}", "kind": "python", "parents": [f"n{n - 1}"] if n % 10 else []}
        for n in range(size)
    ]
    workbook.edit(*edits)
    return workbook


def cost(page: Page, step: Callable[[int], None]) -> tuple[float, int]:
    """The main thread's CPU milliseconds for one step and its frame, and the nodes that changed in all the steps."""
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy() -> float:
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return next(float(metric["value"]) for metric in metrics if metric["name"] == "TaskDuration")

    page.evaluate(WATCH)
    before = busy()
    for number in range(STEPS):
        step(number)
        page.evaluate(NEXT_FRAME)
    spent = busy() - before
    devtools.detach()
    return spent * 1000 / STEPS, page.evaluate("redrawn.size")


def dragging(screen: Screen) -> tuple[float, int]:
    mouse, node = screen.page.mouse, screen.node("n5")
    node.hover()
    box = node.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    mouse.down()
    result = cost(screen.page, lambda number: mouse.move(x + 10 + number, y))
    mouse.move(x, y)
    mouse.up()
    return result


def typing(screen: Screen) -> tuple[float, int]:
    screen.editor.press("Control+End")
    screen.page.keyboard.type("\n# ")
    return cost(screen.page, lambda number: screen.page.keyboard.press("a" if number % 6 else "Space"))


def redrawn_by_status(screen: Screen, workbook: Workbook, dataset: str, size: int) -> int:
    """With every node on screen, an import goes from "No dataset" to "Updated"."""
    workbook.import_dataset("source", None)
    expect(screen.contents.get_by_role("option", name="source")).to_be_attached()
    screen.canvas.press("f")
    expect(screen.page.locator("[data-node]")).to_have_count(size + 1)
    screen.wait("source", "unbound")
    screen.page.evaluate(WATCH)
    workbook.edit({"op": "update", "ids": ["source"], "dataset": dataset})
    screen.wait("source", "current")
    return int(screen.page.evaluate("redrawn.size"))


def main() -> None:
    expect.set_options(timeout=120_000)
    with TemporaryDirectory() as home, Server(home) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        folder = Folder(server)
        dataset = folder.dataset("numbers", {"n": [1]})
        workbooks = {size: make_workbook(folder, size) for size in SIZES}
        screens = {}
        for size, workbook in workbooks.items():
            context = browser.new_context(base_url=server.url, viewport={"width": 1440, "height": 900})
            context.add_cookies(
                [{"name": k, "value": v, "url": server.url} for k, v in server.cookies("admin").items()]
            )
            # Spark, starting, would compete for the processor.
            context.route("**/module/prepare*", lambda route: route.fulfill(status=204))
            page = context.new_page()
            page.goto(workbook.url)
            screens[size] = Screen(page)
            redrawn = redrawn_by_status(screens[size], workbook, dataset, size)
            print(f"A status change among {size} nodes redraws {redrawn}", flush=True)
            screens[size].open("n5")
        for measure in (dragging, typing):
            rounds = [[measure(screens[size]) for size in SIZES] for _ in range(ROUNDS)]
            small, large = (median(taken[index][0] for taken in rounds) for index in range(len(SIZES)))
            redrawn = max(taken[-1][1] for taken in rounds)
            figures = f"{small:.1f} ms with {SIZES[0]} nodes, {large:.1f} ms with {SIZES[1]}: {large / small:.1f}x"
            print(f"{measure.__name__}: {figures}; nodes redrawn: {redrawn}", flush=True)


if __name__ == "__main__":
    main()
