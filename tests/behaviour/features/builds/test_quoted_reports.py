"""Which report or version a message means, however its platform lets it say so."""

import pytest

from tests.behaviour.features.builds.test_handover import DAY_S, delivery
from tests.builds import contracted
from tests.crews import planned, question
from tests.fakes.models import Use
from threadcrew.domain.builds.project import project_of

OLD = "We propose a single page that keeps its list in the browser, with one field and one button to add an entry."
NEW = "On second thoughts it should be a program for the terminal, which writes every entry into a plain text file."


@pytest.fixture
def chat(request):
    return request.getfixturevalue(getattr(request, "param", "slack"))


@pytest.mark.parametrize("chat", ["slack", "discord"], indirect=True)
def test_a_quote_is_held_to_the_latest_report_and_the_last_version(crew, chat, host, report, ask):
    said, old = report(OLD)
    _, new = report(NEW, after=said, quoting=old)
    assert (ask(said, quoting=old)[1], "older version" in chat.texts(said)[-1]) == (None, True)
    assert (ask(said, quoting=new, author="bob")[1], "someone else" in chat.texts(said)[-1]) == (None, True)
    crew.press(chat, ask(said, contracted(), quoting=new)[1], "Build")
    host.check()
    assert "todo, version 2" in ask(said, contracted(), words="change the header", quoting=delivery(chat))[1].text


@pytest.mark.parametrize("chat", ["discord"], indirect=True)
def test_a_thread_under_a_report_is_about_it_beyond_its_first_message(crew, chat, host, report, ask):
    said, post = report(thread=False)
    thread = chat.thread_under(post)
    crew.tell(chat, "how long would that take?", after=thread)
    assert (ask(thread, author="bob")[1], "someone else" in chat.texts(thread)[-1]) == (None, True)
    assert crew.task(said).id in ask(thread, contracted())[1].text


@pytest.mark.parametrize("where", ["its thread", "a new thread"])
@pytest.mark.parametrize("pasted", [OLD, NEW], ids=["older", "latest"])
def test_a_pasted_copy_of_any_version_is_refused_in_any_thread(crew, chat, host, report, ask, pasted, where):
    first, _ = report(OLD)
    second, _ = report(NEW, after=first, fields={"revises": True})
    said, post = ask(first if where == "its thread" else None, words=f"build this: {pasted}")
    assert (post, "pasted copy" in chat.texts(said)[-1]) == (None, True)
    assert crew.task(second).id in chat.texts(said)[-1]


def test_nor_is_someone_elses_report_built_by_pasting_it_beside_ones_own(chat, host, report, ask):
    said, _ = report(OLD)
    report(NEW, "bob", after=said)
    assert ask(said, words=f"build this: {OLD}", author="bob")[1] is None
    assert "written for someone else" in chat.texts(said)[-1]


def test_a_change_to_a_version_may_use_the_reports_words(crew, chat, host, report, ask):
    said, _ = report(OLD)
    crew.press(chat, ask(said, contracted())[1], "Build")
    host.check()
    assert "version 2" in ask(said, contracted(), words=f"change the header to: {OLD}")[1].text


def test_an_edit_keeps_a_contract_to_its_report_when_another_has_come_since(crew, chat, host, report, ask):
    first, _ = report(OLD)
    said, _ = ask(first, contracted())
    report(NEW, after=first)
    crew.model.queue("concierge", Use("answer_question", task=crew.task(said).id, answer="change"))
    crew.model.queue("builder", contracted(mode="source"))
    crew.tell(chat, "only the source", after=said)
    assert (crew.task(said).intent.mode, crew.task(said).intent.report) == ("source", crew.task(first).id)


def test_other_software_is_no_next_version_and_gets_a_proposal_of_its_own(crew, chat, host, build, ask):
    said = build()
    host.check()
    crew.model.queue("planner", planned("writer", kind="software"))
    other, _ = ask(said, Use("contracted", unrelated=True), words="now build me a snake game")
    assert ("Run" in question(chat, other).buttons, project_of(crew.task(other))) == (True, crew.task(other).id)


@pytest.mark.parametrize("chat", ["telegram"], indirect=True)
def test_a_reply_to_a_delivery_works_once_retention_has_taken_our_record_of_the_post(crew, chat, host, build, ask):
    said = build()
    host.check()
    crew.configure(retention={"messages_days": 2})
    crew.clock.now += 3 * DAY_S
    crew.wait(120)
    assert "todo, version 2" in ask(said, contracted(), words="greener", quoting=delivery(chat))[1].text


def test_a_report_that_revises_after_retention_leads_to_the_next_number(crew, chat, host, build, report, ask):
    said = build()
    host.check()
    project = project_of(crew.task(said))
    crew.configure(retention={"messages_days": 2})
    crew.clock.now += 3 * DAY_S
    crew.wait(120)
    report(NEW, after=said, fields={"revises": True})
    crew.press(chat, ask(said, contracted())[1], "Build")
    host.check()
    assert [version.number for version in crew.store.projects.versions(project)] == [2, 1]
