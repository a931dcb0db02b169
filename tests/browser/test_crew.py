from threading import Event

from playwright.sync_api import expect

from tests.browser.pages import button, call, composer, enter, group, messages, say, serious_findings, texts
from tests.crews import planned, will_plan
from tests.fakes.models import Slowly
from tests.machine import Machine


def test_two_people_go_from_an_invitation_through_a_plan_an_approval_and_a_task_room_to_the_report(
    stack, browsers, visit, tmp_path
):
    ada = visit("Ada", owner=True)
    button(ada, "Invite someone").click()
    button(ada, "Create link").click()
    invitation = ada.get_by_label("Invitation link").input_value()
    ada.keyboard.press("Escape")

    ben = browsers.open(phone=True, dark=True)
    ben.goto(invitation)
    ben.get_by_label("Your name").fill("Ben Invited")
    button(ben, "Join").tap()
    expect(ben.get_by_role("link", name="Concierge")).to_be_visible()

    button(ada, "New group").click()
    ada.get_by_label("Name", exact=True).fill("Launch")
    ada.get_by_label("Ben Invited").check()
    button(ada, "Create group").click()
    ben.get_by_role("link", name="Launch").tap()

    with Machine(stack, tmp_path) as machine:
        machine.start()
        will_plan(stack.model, planned("coder", "writer", place="room"))
        expect(ada.get_by_role("heading", name="Launch", level=1)).to_be_visible()
        say(ada, "@concierge ship it\nask echo ran >> runs")
        plan = ben.locator(".card.plan")
        expect(plan).to_contain_text("DUTY-coder")
        assert serious_findings(ben) == []
        button(plan, "Run").tap()
        expect(ben.locator(".toast")).to_contain_text("not yours")
        button(ada, "Run").click()
        expect(plan.get_by_role("button")).to_have_count(0)

        expect(ada.locator(".card.approval pre")).to_have_text("echo ran >> runs")
        expect(ada.locator(".checklist li").last).to_have_text("2 writer: DUTY-writer")
        expect(ada.locator(".checklist li").last.get_by_role("img")).to_have_accessible_name("To do")
        assert (serious_findings(ada), (machine.work / "runs").exists()) == ([], False)
        expect(ben.locator(".room-card")).to_contain_text("Whoever asked for the task can add you")
        inside = ada.get_by_role("link", name="Open the task room").get_attribute("href").rpartition("/")[2]
        call(ada, "PUT", f"/rooms/{inside}/members/{call(ben, 'GET', '/me')['id']}", role="member")
        ben.get_by_role("link", name="Open the task room").tap()
        button(ada, "Approve").click()
        expect(messages(ben).last).to_contain_text("writer answers")
        assert (machine.work / "runs").read_text() == "ran\n"

        ben.get_by_role("link", name="From Launch").tap()
        for page in (ada, ben):
            expect(page.locator(".card.report")).to_contain_text("THE-RESULT")
            expect(messages(page).first.locator(".status")).to_have_text("Done")


def test_completion_shows_a_bots_card_and_its_answer_streams_in_one_message(stack, visit):
    ada, seen = visit("Ada"), Event()
    enter(ada, group(ada))
    stack.model.queue("writer", Slowly("The beginning, ", 1.6, "the middle ", lambda: seen.wait(120), "and the end."))
    composer(ada).press_sequentially("Please, @")
    expect(ada.get_by_role("option", name="@concierge")).to_contain_text("plans a crew")
    assert serious_findings(ada) == []
    composer(ada).press_sequentially("wri")
    composer(ada).press("Enter")
    composer(ada).press_sequentially("begin")
    composer(ada).press("Enter")
    try:
        expect(ada.locator(".growing")).to_contain_text("The beginning")
    finally:
        seen.set()
    expect(texts(ada)).to_have_text(["Please, @writer begin", "The beginning, the middle and the end."])
    expect(ada.locator(".growing")).to_have_count(0)
