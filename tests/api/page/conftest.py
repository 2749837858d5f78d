import pytest
from playwright.sync_api import expect, sync_playwright

from tests import chromium

# Only a failure waits this long.
PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright runs, no other test can start an event loop."""
    if not (program := chromium.program()):
        pytest.fail(chromium.HOW_TO_INSTALL)
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=chromium.FLAGS)


@pytest.fixture
def page(browser):
    """A new tab. A script's error, a breach of the page's policy or a request to another host fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 900})
    context.set_default_timeout(PATIENCE_MS)
    tab, faults = context.new_page(), []
    tab.on("pageerror", lambda error: faults.append(error.message))
    tab.on("console", lambda line: _is_fault(line) and faults.append(line.text))
    tab.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
    yield tab
    context.close()
    assert faults == []


def _is_fault(line):
    """The browser also logs each refusal of the service, which the page is there to show."""
    return line.type in ("warning", "error") and not line.text.startswith("Failed to load resource")
