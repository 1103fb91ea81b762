import shutil
from pathlib import Path

import pytest

# Without these, Chromium itself calls home.
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if not program:
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser):
    """Opens a page offline. The test fails on a console message, a dialog or a request."""
    context, complaints = browser.new_context(offline=True), []

    def visit(path, width=1280):
        page, address = context.new_page(), Path(path).resolve().as_uri()
        page.set_viewport_size({"width": width, "height": 900})
        page.on("request", lambda r: r.url == address or complaints.append(r.url))
        for event in ("console", "pageerror", "dialog", "websocket"):
            page.on(event, lambda what: complaints.append(repr(what)))
        page.goto(address)
        return page

    yield visit
    context.close()
    assert complaints == []
