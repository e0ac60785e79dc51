import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.console.sample import write_sample
from tests.console.tab import Tab
from tests.server.support import Served

_PATIENCE_MS = 60_000
_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def chromium():
    if (path := shutil.which("chromium")) is None:
        end = pytest.fail if "HUSHROOM_CI" in os.environ else pytest.skip
        end("the console's tests need chromium on the PATH")
    return path


@pytest.fixture(scope="session")
def served(chromium, tmp_path_factory):
    folder = tmp_path_factory.mktemp("console")
    with Served(folder, write_sample(folder)) as server:
        yield server


@pytest.fixture(scope="module")
def browser(chromium):
    """It ends with its module, since Playwright's event loop would hinder other tests."""
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_OFFLINE)


@pytest.fixture
def visit(browser, served):
    """Opens a tab by a user's sign-in link. Any fault in any tab fails the test."""
    tabs = []

    def open_tab(user=None, **options):
        context = browser.new_context(**options)
        context.set_default_timeout(_PATIENCE_MS)
        tabs.append(tab := Tab(context, served.url))
        tab.page.goto(f"{served.url}/" + (f"#token={served.tokens[user]}" if user else ""))
        tab.settle()
        return tab

    yield open_tab
    for tab in tabs:
        tab.context.close()
    assert [fault for tab in tabs for fault in tab.faults] == []
