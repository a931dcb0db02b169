import hashlib
import re
import uuid

from playwright.sync_api import expect

from tests.browser.pages import button, call, fits, serious_findings
from tests.fakes.models import BROKEN, Gate
from tests.sites import delivered
from tests.stack import until


def ask(page, text):
    """In their own room. Returns the task's id."""
    return call(page, "POST", f"/rooms/{page.account}/messages", client_id=uuid.uuid4().hex, text=text)["task"]


def turn_to(page, name):
    page.get_by_role("navigation", name="Console pages").get_by_role("link", name=name).click()
    return page.get_by_role("region", name=name, exact=True)


def state(page):
    return page.get_by_role("main").get_by_role("status").first


def test_an_owner_finds_a_paused_task_continues_it_and_stops_it(stack, visit):
    stack.model.queue("writer", BROKEN, BROKEN, BROKEN, gate := Gate())
    said = stack.tell(stack.slack, "@writer <img src=x> the console's report", "bob")
    page = visit("Olivia", owner=True)
    assert stack.outcome(stack.slack, said) == "failed"

    page.goto("/#/console")
    page.get_by_label("Bot", exact=True).fill("no-such-bot")
    expect(page.get_by_text(re.compile("No task matches|No match among"))).to_be_visible()
    page.get_by_label("Bot", exact=True).fill("writer")
    page.get_by_role("combobox", name="State").select_option("Paused")
    found = page.get_by_role("link", name="<img src=x> the console's report")
    expect(found).to_be_visible()
    assert serious_findings(page) == []

    found.click()
    rows = page.get_by_role("list", name="Timeline").get_by_role("listitem")
    expect(page.get_by_text("status 409")).to_be_visible()
    expect(rows.filter(has_text="Failed")).to_contain_text(["Attempt 1", "Attempt 2", "Attempt 3"])
    expect(rows.last).to_contain_text("Paused")
    assert serious_findings(page) == []

    button(page, "Continue").click()
    expect(rows.last).to_contain_text("Attempt 4")
    button(page, "Stop").click()
    button(page, "Stop the task").click()
    expect(state(page)).to_have_text("Stopped")
    until(lambda: stack.slack.statuses(said)[-1] == "stopped")
    gate.opened.set()


def test_an_owner_uses_every_other_page(browsers, visit):
    page, guest = visit("Odile", owner=True), browsers.sign_in(browsers.open(), name := f"Gus {uuid.uuid4().hex[:4]}")
    task = ask(page, "@bedrock hello")
    page.goto(f"/#/console/tasks/{task}")
    expect(state(page)).to_have_text("Done")

    for title, words in (("Bots", "researcher"), ("Hosts", "laptop"), ("Installations", "slack:T0TEST")):
        expect(turn_to(page, title)).to_contain_text(words)
        assert serious_findings(page) == []

    turn_to(page, "People")
    button(page, "Invite").click()
    button(page, "Make a link").click()
    expect(page.get_by_role("textbox", name="Link")).to_have_value(re.compile("/#/join/"))
    page.keyboard.press("Escape")
    button(page, f"Let {name} create bots").click()
    expect(page.get_by_role("listitem").filter(has_text=name)).to_contain_text("Creates bots")
    button(page, f"Manage {name}").click()
    button(page, "Make owner").click()
    expect(button(page, "Make member")).to_be_visible()
    assert (call(guest, "GET", "/me")["owner"], serious_findings(page)) == (True, [])
    button(page, "Remove").click()
    button(page.get_by_role("dialog", name=f"Remove {name}"), "Remove").click()
    expect(button(page, f"Restore {name}")).to_be_visible()
    assert (guest.request.get("/api/v1/me").status, serious_findings(page)) == (401, [])
    button(page, f"Restore {name}").click()
    button(page.get_by_role("dialog").filter(has_text="was an owner"), "Restore as member").click()
    expect(page.get_by_text(f"{name} may ask.")).to_be_visible()
    expect(button(page, f"Manage {name}")).to_be_visible()
    assert [each["owner"] for each in call(page, "GET", "/accounts")["people"] if each["name"] == name] == [False]

    facts = turn_to(page, "Facts")
    page.get_by_label("New fact").fill("We ship on Fridays.")
    page.keyboard.press("Enter")
    fact = facts.get_by_role("listitem").filter(has_text="We ship on Fridays.")
    expect(fact).to_contain_text("Odile")
    assert serious_findings(page) == []
    fact.get_by_role("button").click()
    button(page, "Forget").click()
    expect(fact).to_have_count(0)

    audit = turn_to(page, "Audit")
    page.get_by_label("Task", exact=True).fill(task)
    page.get_by_label("Event", exact=True).fill("charged")
    expect(audit.locator("tbody tr")).to_have_text([re.compile(f"charged{task}.*120 tokens")])
    assert serious_findings(page) == []

    usage = turn_to(page, "Usage")
    expect(usage.get_by_role("img", name="by month")).to_be_visible()
    expect(usage.get_by_role("row").filter(has_text="Odile")).to_contain_text("120")
    assert serious_findings(page) == []


def test_an_owner_finds_a_version_downloads_it_and_deletes_it(stack, visit):
    version, page = delivered(stack.deployment, {"index.html": "home"}), visit("Oona", owner=True)
    page.goto(f"/#/console/builds/{version.contract.project}")
    page.get_by_role("link", name="Version 1").click()
    expect(page.get_by_role("link", name=version.delivered.url)).to_be_visible()
    download = page.request.get(page.get_by_role("link", name="Download site-v1.zip").get_attribute("href"))
    expect(page.get_by_role("list", name="Files")).to_contain_text(hashlib.sha256(download.body()).hexdigest())
    assert (fits(page), serious_findings(page)) == (True, [])

    button(page, "Delete").click()
    button(page, "Delete the version").click()
    expect(page.get_by_role("heading", name="Builds")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("There is no such version")).to_be_visible()


def test_a_member_sees_only_their_own_tasks_on_a_phone_in_chinese(browsers, visit):
    theirs = ask(browsers.sign_in(browsers.open(), "Noor"), "someone else's request")
    page = visit("Mei", phone=True, dark=True, locale="zh-CN")
    page.goto("/#/console")
    expect(page.get_by_text("还没有任务")).to_be_visible()
    ask(page, "my own request " + "x" * 200)
    button(page, "刷新").click()
    own = page.get_by_role("main").get_by_role("listitem")
    expect(own).to_have_text([re.compile("my own request")])
    expect(page.get_by_role("navigation", name="控制台页面").get_by_role("link")).to_have_text(["任务", "构建", "团队"])
    assert (fits(page), serious_findings(page)) == (True, [])

    own.click()
    expect(state(page)).to_have_text("已完成")
    page.get_by_text("审计事件").click()
    assert (fits(page), serious_findings(page)) == (True, [])

    page.goto(f"/#/console/tasks/{theirs}")
    expect(page.get_by_text("没有这个任务")).to_be_visible()
    page.goto("/#/console/usage")
    expect(page.get_by_text("此页面仅限所有者")).to_be_visible()

    page.route("**/api/v1/tasks?*", lambda route: route.abort(), times=1)
    page.goto("/#/console/tasks")
    button(page, "重试").click()
    expect(own).to_have_count(1)
