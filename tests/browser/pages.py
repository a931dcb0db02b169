"""Browsers on the local stack, and what people do in them."""

import re
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

from threadcrew.accounts import sign_in_links

AXE = Path(__file__).parents[2] / "web/node_modules/axe-core/axe.min.js"
PHONE = {"viewport": {"width": 390, "height": 780}, "is_mobile": True, "has_touch": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}

# Chromium reports every refusal and every lost connection, which tests bring about on purpose.
_NETWORK_NOISE = re.compile(r"Failed to load resource|WebSocket connection to .* failed")


class Browsers(ExitStack):
    def __init__(self, browser, stack):
        super().__init__()
        self.browser, self.stack, self.complaints = browser, stack, []
        self.began = stack.deployment.clock()

    def open(self, *, phone=False, dark=False, locale="en-US", time_zone=None):
        """A blank page in a browser that has never been here."""
        if phone:
            self.need_chromium("a touch screen")
        context = self.browser.new_context(
            base_url=self.stack.url,
            locale=locale,
            timezone_id=time_zone,
            color_scheme="dark" if dark else "light",
            reduced_motion="reduce",
            **PHONE if phone else DESKTOP,
        )
        self.callback(context.close)
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: self.complaints.append(str(error.error)))
        context.on("console", self._on_console)
        context.on("request", self._on_request)
        page = context.new_page()
        page.watch = self.stack.watch
        return page

    def need_chromium(self, for_what):
        if self.browser.browser_type.name != "chromium":
            pytest.skip(f"only Chromium can be made to have {for_what}")

    def invitation(self, *, owner=False):
        return sign_in_links.issue(self.stack.deployment, 600, owner=owner).url

    def sign_in(self, page, name, *, owner=False):
        """Through the API, which takes less time than the page."""
        self._rename_earlier(name)
        code = self.invitation(owner=owner).rpartition("/")[2]
        page.account = call(page, "POST", "/sign-ins", code=code, name=name)["id"]
        page.watch.mark_web_room(page.account)
        return page

    def visit(self, name, *, owner=False, **device):
        page = self.sign_in(self.open(**device), name, owner=owner)
        page.goto("/")
        expect(page.get_by_role("navigation")).to_be_visible()
        return page

    def _rename_earlier(self, name):
        """All tests share the stack, and a namesake from an earlier one would put a tag on the name."""
        deployment = self.stack.deployment
        batch = deployment.store.batch(deployment.clock())
        for account in deployment.store.accounts.after(""):
            if account.name == name and account.joined_at < self.began:
                batch.put_account(account.replace(name=account.id))
        batch.commit()

    def _on_console(self, message):
        if message.type == "error" and not _NETWORK_NOISE.match(message.text):
            self.complaints.append(message.text)

    def _on_request(self, request):
        if not request.url.startswith(f"{self.stack.url}/"):
            self.complaints.append(f"a request to {request.url}")


def call(page, method, path, **body):
    """The API as this page's person, but past the page: it works while that is offline."""
    response = page.request.fetch(f"/api/v1{path}", method=method, data=body or None, headers={"x-threadcrew": "1"})
    assert response.ok, response.text()
    return response.json()


def group(admin, *others, name="Launch"):
    members = [each.account for each in others]
    room = call(admin, "POST", "/rooms", client_id=uuid.uuid4().hex, name=name, members=members)["id"]
    admin.watch.mark_web_room(room)
    return room


def post(page, room, text, **more):
    return call(page, "POST", f"/rooms/{room}/messages", client_id=uuid.uuid4().hex, text=text, **more)["id"]


def enter(page, room):
    page.goto(f"/#/rooms/{room}")
    expect(page.get_by_role("log")).to_be_visible()
    return page


def composer(page):
    return page.locator(".composer textarea")


def say(page, text):
    composer(page).fill(text)
    composer(page).press("Enter")


def messages(page):
    return page.get_by_role("article")


def texts(page):
    return messages(page).locator(".markdown")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def act_on(message, action):
    message.hover()
    button(message, action).click()


def fits(page):
    return page.locator(".console-page").evaluate("page => page.scrollWidth <= page.clientWidth")


def serious_findings(page):
    if not AXE.exists():
        pytest.skip("axe-core is not installed: run `make web`")
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    return [(each["id"], node["html"], node["failureSummary"]) for each in serious for node in each["nodes"]]


def too_small_to_tap(page):
    """The controls under 44 px. A link in a sentence is as large as its words."""
    return page.locator("button, a, select, textarea, input:not([type=checkbox], [type=radio])").evaluate_all(
        """all => all.filter(each => {
            const {width, height} = each.getBoundingClientRect(), around = getComputedStyle(each, "::after");
            const reach = around.position === "absolute" ? parseFloat(around.height) : height;
            return width > 1 && getComputedStyle(each).display !== "inline" && Math.min(width, reach) < 43.5;
        }).map(each => each.outerHTML.slice(0, 120))"""
    )


def watch_clipboard(page):
    """Gathers in `copied` what the page copies. Not every browser lets a test read the clipboard."""
    page.evaluate("() => { window.copied = []; navigator.clipboard.writeText = async text => copied.push(text) }")
