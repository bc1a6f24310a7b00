from tests.support.server import eventually


def hold_next_request(page, url):
    """Returns a function that waits for the request, and lets it go on."""
    held = []
    page.route(url, lambda route: held.append(route), times=1)
    # Playwright calls a route's handler only during a call of its own.
    return lambda: eventually(lambda: page.evaluate("0") or held)[0].continue_()
