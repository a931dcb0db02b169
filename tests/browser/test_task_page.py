"""What a task waits with, and why it stands as it does."""

import uuid

from playwright.sync_api import expect

from tests.browser.pages import button, call, fits, serious_findings
from tests.browser.test_console import ask, state
from tests.crews import planned, will_plan
from tests.fakes.models import BROKEN
from tests.machine import Machine


def test_an_owner_approves_on_its_page_what_a_member_has_asked_in_their_own_room(stack, visit, tmp_path):
    member, owner = visit("Mina"), visit("Orla", owner=True, phone=True)
    with Machine(stack, tmp_path) as machine:
        machine.start()
        task = ask(member, "@coder work\nask echo ran >> runs")
        expect(member.locator(".card.approval")).to_contain_text("Who can decide: Mina or an owner.")
        owner.goto(f"/#/console/tasks/{task}")
        waiting = owner.get_by_role("region", name="It waits for an approval")
        expect(waiting.locator("pre")).to_have_text("echo ran >> runs")
        assert (fits(owner), serious_findings(owner)) == (True, [])
        button(waiting, "Approve").tap()
        expect(member.locator(".card.approval")).to_contain_text("Approved by Orla.")
        expect(state(owner)).to_have_text("Done")
        assert (machine.work / "runs").read_text() == "ran\n"


def test_the_page_shows_a_refusals_reason_a_waiting_plan_a_failed_report_and_the_audits_attempts(stack, visit):
    page = visit("Wyn")
    page.goto(f"/#/console/tasks/{ask(page, '@writr a poem')}")
    expect(page.locator(".console-note")).to_contain_text("there is no bot named @writr")

    will_plan(stack.model, planned("researcher", "writer"))
    stack.model.queue("report", BROKEN, BROKEN, BROKEN)
    page.goto(f"/#/console/tasks/{ask(page, 'plan it')}")
    expect(page.get_by_role("region", name="It waits for an answer")).to_contain_text("DUTY-writer")
    ask(page, "yes")
    page.reload()
    expect(state(page)).to_have_text("Report failed")
    expect(page.locator(".console-note")).to_contain_text("status 409")
    failed = page.get_by_role("list", name="Timeline").get_by_role("listitem").filter(has_text="Failed")
    page.get_by_text("Audit events").click()
    expect(failed.last).to_contain_text("Attempt 7")
    expect(page.get_by_role("row").filter(has_text="failed")).to_contain_text("attempt 7")


def test_continue_says_what_stands_in_the_way_and_leads_to_the_remedy(stack, visit):
    page, name = visit("Cleo", owner=True), f"brief{uuid.uuid4().hex[:6]}"
    bot = call(page, "POST", "/bots", name=name, definition={})
    stack.model.queue(name, BROKEN, BROKEN, BROKEN)
    page.goto(f"/#/console/tasks/{ask(page, f'@{name} hi')}")
    expect(state(page)).to_have_text("Paused")
    call(page, "DELETE", f"/bots/{name}?id={bot['id']}&version={bot['version']}")
    button(page, "Continue").click()
    expect(page.locator(".console-note")).to_contain_text(f"there is no bot named @{name}")
    expect(page.locator(".console-note")).to_contain_text("or stop the task and ask again")
    expect(page.get_by_role("link", name="Open Bots")).to_be_visible()
    assert (page.get_by_text("The task goes on").count(), serious_findings(page)) == (0, [])
