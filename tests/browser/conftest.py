import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.pages import Browsers
from threadcrew_host.builds.chromium import WITHOUT_UNUSED_FEATURES

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    WITHOUT_UNUSED_FEATURES,
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
]
_LOCAL = {"network.dns.native-is-localhost": True, "network.proxy.type": 0}

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser(pytestconfig):
    """Not for the session: Playwright keeps an event loop running in this thread, where other tests start their own."""
    names = ("firefox-esr", "firefox") if pytestconfig.option.firefox else ("chromium",)
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip(f"{names[-1]} is not installed")
    with sync_playwright() as playwright:
        if pytestconfig.option.firefox:  # an ordinary one, over WebDriver BiDi
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=program, firefox_user_prefs=_LOCAL)
        else:
            yield playwright.chromium.launch(executable_path=program, args=_QUIET)


@pytest.fixture
def browsers(browser, stack):
    """A script error, a breach of the content security policy or a request to another origin fails the test."""
    with Browsers(browser, stack) as browsers:
        yield browsers
    assert browsers.complaints == []


@pytest.fixture
def visit(browsers):
    """Gives the page of a new person, signed in on a browser of their own."""
    return browsers.visit
