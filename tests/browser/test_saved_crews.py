"""A saved crew in the composer, in a message and in the console."""

import uuid

from playwright.sync_api import expect

from tests.browser.pages import button, composer, enter, post, serious_findings


def test_a_member_saves_a_crew_names_it_and_changes_and_deletes_it(visit):
    page, name = visit("Wanda"), f"weekly-{uuid.uuid4().hex[:4]}"
    post(page, page.account, "@researcher @writer Report on sales")
    post(page, page.account, f"save as {name}")
    enter(page, page.account)
    expect(page.get_by_role("log")).to_contain_text("Saved as")
    composer(page).press_sequentially("@week")
    page.get_by_role("option", name=name).click()
    composer(page).press_sequentially("for March")
    composer(page).press("Enter")
    expect(page.get_by_role("log").locator(".mention", has_text=f"@{name}")).to_be_visible()

    page.goto("/#/console/crews")
    button(page, "Edit the crew").click()
    page.get_by_label("Duty of step 2").fill("One page.")
    button(page, "Move step 2 up").click()
    assert serious_findings(page) == []
    button(page, "Save").click()
    expect(page.get_by_role("listitem").filter(has_text=name)).to_contain_text("1. @writerOne page.")
    button(page, "Delete the crew").click()
    button(page.get_by_role("dialog"), "Delete the crew").click()
    expect(page.get_by_text("No saved crews yet")).to_be_visible()
