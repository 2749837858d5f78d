"""Neo4j Browser in a real Chromium."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, Route, sync_playwright

from tests import chromium
from tests.api.local.shells import HANG_SECONDS


@contextmanager
def neo4j_browser(login_file: str) -> Iterator[Page]:
    """The page, once it has connected and run its first query. Its policy must stop every call outside."""
    program = chromium.program()
    assert program, chromium.HOW_TO_INSTALL
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=program, args=chromium.FLAGS).new_page()
        page.set_default_timeout(HANG_SECONDS * 250)
        escaped: list[str] = []
        # Only a request that the policy let through is routed.
        page.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: stop(route, escaped))
        page.goto(Path(login_file).as_uri(), wait_until="commit")
        page.get_by_test_id("cypherFrameSidebarTable").wait_for()
        yield page
        assert escaped == []


def stop(route: Route, escaped: list[str]) -> None:
    escaped.append(route.request.url)
    route.abort()


def run(page: Page, query: str) -> None:
    page.locator("#monaco-main-editor").click()
    page.keyboard.insert_text(query)
    page.keyboard.press("Control+Enter")
