"""Saving a plan under a name, running it, and managing it in a chat."""

import pytest

from tests.behaviour.console.api_client import api_of
from tests.crews import BOTS, planned, question
from threadcrew.domain.task.task import State
from threadcrew.features.bot_design import rights


def workers(crew):
    return [call.bot for call in crew.model.calls if call.bot in BOTS]


def test_a_saved_plan_runs_with_its_duties_and_with_no_planning_or_confirmation(crew, platform, save):
    first = save(platform)
    assert "Saved as" in first.response
    task = crew.task(crew.tell(platform, "@weekly-report for March", after=first))
    assert (task.state, workers(crew)) == (State.DONE, ["researcher", "writer"])
    assert "planner" not in [call.bot for call in crew.model.calls]
    seen = repr(crew.model.calls[0])
    assert all(words in seen for words in ("DUTY-researcher", "THE-GOAL", "for March", "follow the request"))
    assert crew.store.tasks.report(task.id)


def test_the_checker_judges_a_saved_duty_by_the_new_request(crew, slack, save):
    crew.tell(slack, "@weekly-report for March", after=save(slack))
    assert "for March" in crew.model.last("checker").user


def test_its_name_alone_runs_it(crew, platform, save):
    crew.tell(platform, "@weekly-report", after=save(platform))
    assert workers(crew) == ["researcher", "writer"]
    assert (crew.model.calls[0].request, "no words" in repr(crew.model.calls)) == ("THE-GOAL", False)


def test_a_reply_to_a_report_saves_that_reports_plan_and_not_the_latest(crew, telegram, propose, reply):
    said, shown = propose(telegram)
    crew.press(telegram, shown, "Run")
    report = telegram.posts[-1]
    propose(telegram, "analyst", "editor", after=said)
    assert "researcher → writer" in reply(telegram, "save as old", after=said, quoting=report)


def test_a_chain_of_named_bots_can_be_saved(crew, web, reply):
    said = crew.tell(web, "@analyst @editor check the figures")
    reply(web, "save as figures", after=said)
    assert "analyst → editor. check the figures" in reply(web, "crews")


@pytest.mark.parametrize("words", ["保存为 周报", "保存为周报", "另存为：周报"])
def test_in_chinese(crew, web, propose, reply, words):
    said, _ = propose(web)
    crew.tell(web, words, after=said)
    crew.tell(web, "@周报三月的")
    assert workers(crew) == ["researcher", "writer"]
    assert "DUTY-writer" in reply(web, "查看团队 周报")
    reply(web, "删除团队周报")
    assert "no saved crew" in reply(web, "团队列表")


def test_without_a_plan_nothing_is_saved_and_sentences_are_requests(crew, web, reply):
    assert "no plan to save" in reply(web, "save as weekly-report")
    for words in ("save as much as you can", "保存为表格", "修改团队的介绍", "crew change is on Monday"):
        assert reply(web, words).startswith("concierge answers")


def test_each_bot_is_checked_for_the_asker_and_named(crew, slack, save, reply):
    save(slack, "researcher", "writer", "editor")
    bots = {"researcher": BOTS["researcher"], "writer": BOTS["writer"] | {"people": ["U0ALICE"]}}
    crew.configure(bots=bots)
    hers, his = (reply(slack, "@weekly-report for March", who) for who in ("alice", "bob"))
    assert ("editor" in hers, "writer" in hers, "editor" in his, "writer" in his) == (True, False, True, True)
    assert workers(crew) == []


def test_a_crew_is_named_alone(crew, slack, save, reply):
    save(slack)
    assert "Name it alone" in reply(slack, "@editor @weekly-report for March")


def test_two_requests_for_a_crew_are_two_runs(crew, slack, save):
    first = save(slack)
    for month in ("March", "April"):
        crew.deliver(slack, slack.say(f"@weekly-report for {month}", after=first))
    crew.settle()
    assert sorted(workers(crew)) == ["researcher", "researcher", "writer", "writer"]


def test_a_large_crew_opens_its_room(crew, slack, save):
    save(slack, "researcher", "analyst", "writer", "editor")
    task = crew.task(crew.tell(slack, "@weekly-report for March"))
    assert (task.state, bool(task.workplace)) == (State.DONE, True)


def test_only_whoever_saved_it_or_an_owner_replaces_changes_or_deletes_it(crew, slack, save, reply):
    save(slack)
    assert "Only they or an owner" in save(slack, "analyst", "editor", author="bob").response
    for words in ("crews delete weekly-report", "crews change weekly-report drop the writer"):
        assert "Only they or an owner" in reply(slack, words, "bob")
    assert "has this plan now" in save(slack, "analyst", "editor", author="olivia", room="C0OTHER").response
    assert "(saved by Alice): analyst → editor" in reply(slack, "crews", "bob")
    assert "is deleted" in reply(slack, "crews delete weekly-report")
    assert crew.store.crews.all() == []


def test_the_planner_changes_it_and_saving_keeps_the_change(crew, platform, save, reply):
    first = save(platform)
    crew.model.queue("planner", planned({"bot": "researcher", "keep": 1}, "editor"))
    said = crew.tell(platform, "crews change weekly-report: the editor writes it", after=first)
    assert "the editor writes it" in repr(crew.model.calls[-1])
    assert "What changed" in question(platform, said).text
    assert "researcher → writer" in reply(platform, "crews", after=first)
    assert "researcher → editor" in reply(platform, "save as weekly-report", after=first)


def test_an_outdated_version_of_a_plan_is_not_saved(crew, telegram, propose, reply):
    said, shown = propose(telegram)
    crew.model.queue("planner", planned({"bot": "researcher", "keep": 1}, "editor"))
    crew.tell(telegram, f"change {crew.task(said).id} the editor writes it", after=said)
    assert "latest version" in reply(telegram, "save as x", after=said, quoting=shown)


def test_neither_a_crew_nor_a_bot_takes_the_others_name(crew, slack, save):
    crew.configure(bots=BOTS | {"写手": {}})
    for name in ("writer", "planner", "写手团", "管家"):
        assert "would go to a bot" in save(slack, name=name).response
    save(slack, room="C0PRIVATE")
    save(slack, name="周报")
    assert [rights.is_free(crew.store, name) for name in ("weekly-report", "周", "weekly")] == [False, False, True]
    made = api_of(crew, "olivia", owner=True).http.post("/bots", json={"name": "weekly-report", "definition": {}})
    assert made.json()["error"]["code"] == "bot_name_taken"


@pytest.mark.parametrize("words", ["@writer hello", "@写手写一首诗", "@管家你好", "hello"])
def test_naming_a_bot_reads_no_crew(crew, platform, monkeypatch, words):
    crew.configure(bots=BOTS | {"写手": {}})
    monkeypatch.delattr("threadcrew.store.crews.Crews.all")
    assert crew.task(crew.tell(platform, words)).state is State.DONE


def test_a_native_command_changes_it_in_the_open(crew, slack, save):
    save(slack)
    crew.model.queue("planner", planned({"bot": "researcher", "keep": 1}, "editor"))
    crew.deliver(slack, slack.command("crews change weekly-report the editor writes it"))
    crew.settle()
    assert "Alice asked to change the crew" in " ".join(post.text for post in slack.posts)
    assert ("What changed" in slack.posts[-1].text, "Run" in slack.posts[-1].buttons) == (True, True)


def test_a_crews_run_can_be_saved_under_another_name(crew, web, save, reply):
    save(web)
    said = crew.tell(web, "@weekly-report for March")
    assert "researcher → writer" in reply(web, "save as monthly-report", after=said)
    assert [each.plan.saved_as for each in crew.store.crews.all()] == ["", ""]


def test_a_redone_chain_is_saved_with_its_request_and_goes_when_that_is_deleted(crew, slack, reply):
    said = crew.tell(slack, "@analyst @editor check the figures")
    crew.tell(slack, "redo 2", after=said)
    reply(slack, "save as figures", after=said)
    assert [each.plan.goal for each in crew.store.crews.all()] == ["check the figures"]
    crew.deliver(slack, slack.delete(said))
    crew.wait(120)
    assert crew.store.crews.all() == []
