"""The console's pickers, its errors at their fields, and its pages on a small phone."""

import re
import uuid

from playwright.sync_api import expect

from tests.browser.pages import button, call, enter, fits, post, serious_findings
from tests.schedules import ASKING, scheduled, will_draft

MISFITS = """() => [...document.querySelectorAll("main *:not(svg, svg *, input, select, thead *, .visually-hidden)")]
    .filter((each) => each.checkVisibility() && each.clientWidth > 1)
    .filter((each) => each.scrollWidth > each.clientWidth + 1
        || (each.matches("a, button, summary") && Math.min(each.offsetWidth, each.offsetHeight) < 44))
    .map((each) => each.outerHTML.slice(0, 100))"""


def field(page, label):
    return page.get_by_label(label, exact=True)


def is_told(control, words):
    expect(control).to_have_accessible_description(re.compile(words))
    expect(control).to_have_attribute("aria-invalid", "true")


def test_an_owner_picks_an_approver_by_name_and_is_told_which_schedules_stop_with_the_bot(stack, browsers, visit):
    name, bot = f"Ada {uuid.uuid4().hex[:4]}", f"clerk-{uuid.uuid4().hex[:4]}"
    ada, page = browsers.sign_in(browsers.open(), name), visit("Oona", owner=True)
    call(page, "POST", "/bots", name=bot, definition={})
    will_draft(stack.model, scheduled("0 9 29 2 *", bots=[bot]))
    post(page, page.account, ASKING)
    button(enter(page, page.account), "Schedule").click()
    expect(page.get_by_role("log")).to_contain_text("Its first run")

    page.goto(f"/#/console/bots/{bot}")
    approvers = page.get_by_role("combobox", name="Approvers")
    approvers.fill("Nobody Known")
    button(page, "Save").click()
    is_told(approvers, "“Nobody Known” is not in the list")
    approvers.fill(name[1:])
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text([name])
    assert serious_findings(page) == []
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    button(page, "Save").click()
    expect(page.get_by_text("Saved as version 2.")).to_be_visible()
    assert call(page, "GET", f"/bots/{bot}")["definition"]["approvers"] == [ada.account]

    button(page, "Delete").click()
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_contain_text(["Summarise the open incidents"])
    button(page, "Delete the bot").click()
    expect(page).to_have_url(re.compile("/console/bots$"))

    page.goto("/#/console/audit")
    page.get_by_role("combobox", name="Person").fill(name)
    expect(page.locator("tbody tr")).to_contain_text([re.compile(f"signed_in{name}{name}"), f"account_made{name}"])


def test_a_long_paste_is_kept_and_the_servers_error_stands_at_its_field_in_chinese(visit):
    page = visit("Lin", owner=True, phone=True, locale="zh-CN")
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto("/#/console/facts")
    fact = field(page, "新的事实")
    fact.focus()
    page.keyboard.insert_text("字" * 600)
    expect(fact).to_have_value("字" * 600)
    is_told(fact, "共 600 个字符，最多允许 500 个")

    page.goto("/#/console/bots/writer/memory")
    button(page, "添加记忆").click()
    page.keyboard.insert_text("Odes are long.")
    room = page.get_by_role("dialog").get_by_role("combobox", name="房间")
    room.fill("slack:T0TEST:general")
    page.keyboard.press("Enter")
    is_told(room, "没有这个房间")
    expect(room).to_be_focused()
    assert fits(page)


def test_no_page_of_the_console_is_cut_off_or_hard_to_tap_at_320_px(stack, visit):
    page = visit("Alexandria Featherstonehaugh-Smith", owner=True, phone=True)
    stack.outcome(stack.slack, stack.tell(stack.slack, "@bedrock a request that is too long for one line", "bob"))
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto("/#/console")
    for title in ("Tasks", "Bots", "Schedules", "Hosts", "Installations", "People", "Facts", "Audit", "Usage"):
        page.get_by_role("combobox", name="Console pages").select_option(title)
        expect(page.get_by_role("heading", name=title, exact=True)).to_be_visible()
        expect(page.get_by_role("status", name="Loading…")).to_have_count(0)
        assert (title, page.evaluate(MISFITS)) == (title, [])
