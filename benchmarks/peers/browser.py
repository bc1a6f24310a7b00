"""Timing Flintbook in Chromium, from the click on Run to the frame that shows the right rows."""

import shutil
import time

from playwright.sync_api import sync_playwright

from benchmarks.peers import exploring
from benchmarks.peers.ours import Inputs
from benchmarks.peers.pipeline import Failed
from benchmarks.peers.processes import wait_until_idle
from tests.support.screen import Screen

STOPWATCH = """(expected) => {
  window.elapsed = new Promise((resolve, reject) => {
    let clicked;
    addEventListener("click", (event) => (clicked = event.timeStamp), { once: true, capture: true });
    const cellsOf = (row) => [...row.querySelectorAll("[role=gridcell]")].map((cell) => Number(cell.textContent));
    const shown = () => [...document.querySelectorAll('.node-result[data-old="false"] .table-row')].map(cellsOf);
    const observer = new MutationObserver(() => {
      const rows = shown();
      if (!rows.length || !rows.every((row) => String(row) === String(expected[row[0]]))) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve((performance.now() - clicked) / 1000)));
    });
    observer.observe(document.body, { subtree: true, childList: true, attributes: true, characterData: true });
    setTimeout(() => reject(new Error(`The preview disagrees with DuckDB: ${JSON.stringify(shown())}`)), 60_000);
  });
}"""


def explore(inputs: Inputs) -> list[float]:
    """Run is clicked as soon as the workbook shows, and then straight after each edit, which must first be stored."""
    server, workload, workbook = inputs.server, inputs.workload, inputs.new_workbook()
    workbook.python("late", _node(exploring.THRESHOLDS[0]))
    answers = {threshold: exploring.answer(workload.input("flights"), threshold) for threshold in exploring.THRESHOLDS}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        context = browser.new_context(base_url=server.url, viewport={"width": 1440, "height": 900})
        context.add_cookies([{"name": k, "value": v, "url": server.url} for k, v in server.cookies("admin").items()])
        page = context.new_page()
        wait_until_idle(server)
        page.goto(workbook.url)
        screen, times = Screen(page), []
        screen.open("late")
        for threshold, answer in answers.items():
            page.evaluate(STOPWATCH, answer)
            if times:
                screen.set_code(_node(threshold))
            screen.panel.get_by_role("button", name="Run", exact=True).click()
            times.append(page.evaluate("window.elapsed"))
            if (engine := workbook.state("late")["job"]["engine"]) != "duckdb":
                raise Failed(f"The preview was to run on DuckDB, and its engine was {engine}.")
            if len(times) == 1:
                # The spare that was taken is being replaced.
                wait_until_idle(server)
            time.sleep(exploring.PAUSE_SECONDS)
    return times


def _node(threshold: int) -> str:
    return f"{exploring.IMPORTS}\n\ndef late(flights):\n    return {exploring.question(threshold)}\n"
