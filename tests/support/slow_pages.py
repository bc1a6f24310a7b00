"""With TEST_SLOW_PAGES=1, a page computes slowly and hears late, which brings out races that are otherwise rare."""

import os

WANTED = os.environ.get("TEST_SLOW_PAGES") == "1"
SLOWDOWN = 3
LATE = """(() => {
    const pause = () => new Promise((resume) => setTimeout(resume, 300 * Math.random() ** 2));
    const send = window.fetch;
    window.fetch = async (request, options) => {
        // A page that is closing can't wait.
        if (!request.keepalive) await pause();
        return send(request, options).finally(pause);
    };
    const { set } = Object.getOwnPropertyDescriptor(WebSocket.prototype, "onmessage");
    Object.defineProperty(WebSocket.prototype, "onmessage", {
        set(hear) {
            let turn = Promise.resolve();
            set.call(this, (event) => (turn = Promise.all([turn, pause()]).then(() => hear(event))));
        },
    });
})()"""


def slow_down(page):
    page.add_init_script(LATE)
    page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": SLOWDOWN})
