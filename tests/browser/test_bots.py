import re
import uuid

from playwright.sync_api import expect

from tests.browser.pages import button, call, enter, fits, post, serious_findings
from tests.documents import SAVED
from tests.schedules import ASKING, scheduled, will_draft


def field(page, label):
    return page.get_by_label(label, exact=True)


def view(page, name):
    page.get_by_role("navigation", name="About this bot").get_by_role("link", name=name).click()


def test_an_owner_makes_a_bot_edits_it_past_a_conflict_goes_back_and_deletes_it(visit):
    page, name = visit("Oona", owner=True), f"poet-{uuid.uuid4().hex[:4]}"
    page.goto("/#/console/bots")
    page.get_by_role("link", name="New bot").click()
    field(page, "Name").fill("writer")
    field(page, "Persona").fill("Rhyme. <img src=x>")
    field(page, "fetch").check()
    button(page, "Add a skill").click()
    skills = page.get_by_role("region", name="Skills")
    for label, text in (("Name", "haiku"), ("Description", "For short poems."), ("SKILL.md", "Count syllables.")):
        field(skills, label).fill(text)
    files = {"odes.md": b"Odes."} | {each: (SAVED / each).read_bytes() for each in ("locked.pdf", "lease.docx")}
    page.locator("[type=file]").set_input_files([{"name": n, "mimeType": "", "buffer": b} for n, b in files.items()])
    expect(page.get_by_text("locked.pdf: The file cannot be read: it is locked")).to_be_visible()
    expect(button(page, "Remove lease.docx")).to_be_visible()
    expect(button(page, "Remove odes.md")).to_be_visible()
    button(page, "Create the bot").click()
    expect(page.get_by_text("There is a bot named writer already")).to_be_visible()
    assert serious_findings(page) == []
    field(page, "Name").first.fill(name)
    button(page, "Create the bot").click()
    expect(page.get_by_role("heading", name=name)).to_be_visible()
    button(page, "Read or edit odes.md").click()
    expect(field(page, "Text")).to_have_value("Odes.")

    field(page, "Persona").fill("Never rhyme.")
    field(page, "Approvers").fill("U0BOB")
    bot = call(page, "GET", f"/bots/{name}")
    call(page, "PUT", f"/bots/{name}", id=bot["id"], version=1, definition=bot["definition"] | {"card": "Theirs."})
    button(page, "Save").click()
    expect(page.get_by_role("alert").locator("ins")).to_have_text("Theirs.")
    page.reload()
    button(page, "Save over version 2").click()
    expect(page.get_by_text("Saved as version 3.")).to_be_visible()
    saved = call(page, "GET", f"/bots/{name}")["definition"]
    assert saved == bot["definition"] | {"card": "Theirs.", "instructions": "Never rhyme.", "approvers": ["U0BOB"]}
    assert (saved["tools"], saved["skills"][0]["name"]) == (["fetch"], "haiku")

    view(page, "Versions")
    button(page, "Compare version 2").click()
    expect(page.locator("del, ins")).to_have_text(["Never rhyme.", "Rhyme. <img src=x>", "U0BOB"])
    button(page, "Restore version 2").click()
    expect(page.get_by_text("Saved as version 4.")).to_be_visible()

    view(page, "Memory")
    button(page, "Add a memory").click()
    page.keyboard.type("Odes are long.")
    field(page.get_by_role("dialog"), "Room").fill("slack:T0TEST:C0OTHER")
    page.keyboard.press("Enter")
    button(page, "Share with all rooms").click()
    button(page.get_by_role("dialog"), "Share with all rooms").click()
    expect(page.get_by_role("main").get_by_role("listitem")).to_have_text([re.compile("Odes are long.All rooms")])

    button(page, "Delete").click()
    button(page, "Delete the bot").click()
    expect(page.get_by_role("link", name="researcher")).to_be_visible()
    expect(page.get_by_role("link", name=name)).to_have_count(0)


def test_a_schedule_is_confirmed_by_its_card_and_managed_on_a_phone_in_chinese(stack, visit):
    page, request = visit("Lin", owner=True, phone=True, dark=True, locale="zh-CN"), f"Check {uuid.uuid4().hex}"
    will_draft(stack.model, scheduled("0 9 29 2 *", request=request))
    post(page, page.account, ASKING)
    button(enter(page, page.account), "Schedule").click()
    expect(page.get_by_role("log")).to_contain_text("Its first run")

    page.goto("/#/console/schedules")
    card = page.get_by_role("listitem").filter(has_text=request)
    button(card, "暂停").click()
    button(card, "编辑定时任务").click()
    field(page, "时间表").fill("30 7 29 2 *")
    page.keyboard.press("Enter")
    expect(card).to_contain_text(re.compile("已暂停.*07:30"))
    assert (fits(page), serious_findings(page)) == (True, [])
    button(card, "删除定时任务").click()
    button(page.get_by_role("dialog"), "删除定时任务").click()
    expect(card).to_have_count(0)

    page.goto("/#/console/bots/writer")
    expect(field(page, "人设")).to_have_value("Be the writer.")
    assert (fits(page), button(page, "删除").count()) == (True, 0)
