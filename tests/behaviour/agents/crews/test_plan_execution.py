import pytest

from tests.crews import planned, question, will_plan
from tests.fakes.models import BROKEN, Use
from threadcrew.domain.task.effects import Dispatch, FlushOutbox, Wake

ROUNDS = [{"bot": bot, "duty": f"DUTY-{n}", "round": n} for n in (1, 2) for bot in ("writer", "editor")]


def status_post(chat):
    (post,) = [post for post in chat.posts if post.is_status]
    return post


def test_one_status_post_is_edited_in_place_and_results_carry_bot_and_round(crew, chat, run):
    said = run(*ROUNDS)
    status = status_post(chat)
    assert [text.split(", ")[1][0] for text in (*status.versions, status.text)] == list("012344")
    assert "4 of 4 steps finished: done" in status.text
    labels = [text.split("\n")[0].replace("*", "") for text in chat.texts(said)[1:5]]
    assert labels == [
        "writer · round 1 · 1/4",
        "editor · round 1 · 2/4",
        "writer · round 2 · 3/4",
        "editor · round 2 · 4/4",
    ]
    assert "This is round 2, and you report to the concierge" in crew.model.last("editor").system


def test_superseded_edits_of_the_status_post_are_skipped(crew, chat, run):
    run(*ROUNDS, hold=Dispatch)
    crew.settle(hold=FlushOutbox)
    crew.settle()
    assert len(status_post(chat).versions) == 1


@pytest.mark.parametrize("fault", ["lost", "429"])
def test_a_troubled_edit_makes_no_second_status_post(crew, chat, run, fault):
    chat.fail("edit", None, fault, None, fault)
    run(*ROUNDS)
    crew.wait(20)
    assert "finished: done" in status_post(chat).text


@pytest.mark.parametrize("finding", ["refusal", "error", "acknowledgement", "off_topic"])
def test_a_result_that_does_not_do_its_duty_goes_back_to_its_bot_with_the_reason(crew, chat, run, finding):
    crew.model.queue("researcher", "Sure, will do!")
    crew.model.queue("checker", Use("verdict", finding=finding, reason="It holds no research."))
    run()
    assert "<sent_back>\nSure, will do!\n\nIt holds no research." in crew.model.last("researcher").user
    assert not chat.showing("Sure, will do")
    assert "Sure, will do" not in crew.model.last("writer").user
    assert crew.model.bots[2:] == ["researcher", "researcher", "writer", "report"]


def test_a_bot_that_never_does_its_duty_pauses_the_task_with_the_reason(crew, chat, run):
    crew.model.queue("checker", *[Use("verdict", finding="refusal", reason="It declines.")] * 3)
    said = run()
    assert "does not do what the step asked for (It declines.)" in chat.texts(said)[-1]
    assert "paused, because researcher could not finish" in status_post(chat).text


def test_a_check_that_fails_costs_no_result_and_the_result_says_so(crew, chat, run):
    crew.model.queue("checker", BROKEN, "no verdict")
    said = run()
    unchecked = [text for text in chat.texts(said) if "could not be reviewed" in text]
    assert (crew.task(said).state, ["answers:" in text for text in unchecked]) == ("done", [True, True])


def test_a_result_that_begins_with_a_name_adds_that_bot_and_bots_cannot_loop(crew, chat):
    crew.model.queue("writer", "@editor please check this draft")
    crew.model.queue("editor", "@writer please write it again")
    crew.tell(chat, "@writer a poem")
    assert crew.model.bots == ["writer", "editor", "report"]
    assert "please check this draft" in crew.model.last("editor").user


def test_calls_stop_at_the_hop_limit_and_at_bots_that_the_author_cannot_use(crew, chat):
    crew.configure(limits={"task_hops": 1})
    crew.model.queue("writer", "@editor over to you", "@poet over to you")
    crew.model.queue("editor", "@lawyer over to you")
    crew.tell(chat, "@writer a poem")
    assert chat.texts(crew.tell(chat, "@writer a poem")) == ["@poet over to you"]
    assert crew.model.bots == ["writer", "editor", "report", "writer"]


@pytest.mark.parametrize(("button", "then"), [("Add", ["lawyer", "writer"]), ("Skip", ["writer"])])
def test_in_a_locked_plan_a_call_needs_the_authors_word(crew, chat, run, button, then):
    crew.model.queue("researcher", "@lawyer is this allowed?")
    said = run()
    crew.press(chat, question(chat, said), button, "bob")
    crew.wait(3600)
    assert crew.model.bots[2:] == ["researcher"]
    crew.press(chat, question(chat, said), button)
    assert crew.model.bots[3:] == [*then, "report"]


def test_a_called_bot_reports_to_its_caller(crew, chat, run):
    crew.model.queue("researcher", "@lawyer is this allowed?")
    crew.press(chat, question(chat, run()), "Add")
    assert "you report to the researcher" in crew.model.last("lawyer").system
    assert "you report to the concierge" in crew.model.last("writer").system


def test_reminders_come_at_8_12_and_16_minutes_and_then_the_post_says_paused_and_why(crew, chat, run):
    crew.configure(limits={"lease_s": 3600})
    said = run(hold=Dispatch)
    for minutes, reminders in ((7.9, 0), (0.2, 1), (4, 2), (4, 3)):
        crew.wait(60 * minutes, hold=Dispatch)
        assert len(chat.showing("Reminder")) == reminders
    crew.wait(240, hold=Dispatch)
    assert "paused, because the model of researcher has not answered" in status_post(chat).text
    crew.tell(chat, "继续之前任务", after=said)
    assert crew.task(said).state == "done"
    assert not any("Reminder" in call.user or "paused" in call.user for call in crew.model.calls)


def test_a_request_that_never_gets_its_turn_pauses_as_busy(crew, chat):
    crew.configure(limits={"lease_s": 3600, "planning_reminders_s": [3000]})
    will_plan(crew.model)
    root = crew.tell(chat, "a report", hold=Dispatch)
    crew.settle(Wake)
    crew.tell(chat, "hello", "bob", root, hold=(Wake, Dispatch))
    crew.wait(1210, hold=Dispatch)
    assert "is paused: an earlier request is still being answered" in chat.texts(root)[-1]
    assert crew.task(root).state == "running"


def test_the_report_has_a_longer_window(crew, chat):
    crew.configure(limits={"lease_s": 3600})
    said = crew.tell(chat, "@researcher @writer go", hold=Dispatch)
    for _ in range(2):
        crew.act_on(crew.signals.pop())
        crew.settle(hold=Dispatch)
    crew.wait(890, hold=Dispatch)
    assert not chat.showing("Reminder")
    crew.wait(20, hold=Dispatch)
    assert "Reminder 1/3" in chat.texts(said)[-1]


@pytest.mark.parametrize("words", ["Stop the current task.", "停止当前任务"])
def test_a_natural_stop_acts_as_the_command_and_no_report_follows(crew, chat, run, words):
    said = run(hold=Wake)
    crew.tell(chat, words, after=said)
    assert crew.model.bots[2:] == ["researcher"]
    assert "1 of 2 steps finished: stopped" in status_post(chat).text


def test_in_other_words_the_concierge_stops_and_continues_by_a_tool(crew, chat, run):
    crew.model.queue("writer", BROKEN, BROKEN, BROKEN)
    paused, running = run(), run(hold=Dispatch)
    crew.signals.clear()
    for said, action, author in ((running, "stop", "bob"), (running, "stop", "alice"), (paused, "continue", "alice")):
        crew.model.queue("concierge", Use("control", action=action))
        crew.tell(chat, "@concierge would you mind?", author, said)
    assert "not yours" in chat.texts(running)[1]
    assert [crew.task(said).state for said in (running, paused)] == ["stopped", "done"]


@pytest.mark.parametrize(
    ("limit", "steps"), [({"task_steps": 3}, 3), ({"task_rounds": 1}, 2), ({"task_tokens": 700}, 2)], ids=str
)
def test_at_its_budget_a_task_pauses_and_the_author_raises_it_from_that_post(crew, chat, run, limit, steps):
    crew.configure(limits=limit)
    said = run(*ROUNDS)
    post = question(chat, said)
    assert "is paused: it has used its budget of " in post.text
    crew.press(chat, post, "Raise the budget", "bob")
    crew.tell(chat, "continue", after=said)
    assert crew.task(said).step == steps
    crew.press(chat, question(chat, said), "Raise the budget")
    assert crew.task(said).state == "done"


@pytest.mark.parametrize("signals", range(0, 44, 2))
def test_a_restart_at_any_stage_loses_and_repeats_nothing(crew, chat, signals):
    will_plan(crew.model, planned("researcher", "writer", place="room"))
    said = chat.say("the report")
    crew.deliver(chat, said)
    for _ in range(signals):
        if not crew.signals and (plan := question(chat, said)):
            crew.press(chat, plan, "Run", hold=object)
        if crew.signals:
            crew.act_on(crew.signals.pop(0))
    crew.lose_everything_but_the_table()
    crew.wait(300)
    if plan := question(chat, said):
        crew.press(chat, plan, "Run")
    assert crew.model.bots == ["concierge", "planner", "researcher", "writer", "report"]
    assert [len(chat.showing(text)) for text in ("THE-GOAL", " answers: ", "THE-RESULT")] == [1, 2, 1]
    assert (len(chat.rooms), chat.statuses(said)[-1]) == (1, "done")
    assert "finished: done" in status_post(chat).text


def test_while_their_crew_works_words_that_it_sets_aside_reach_the_concierge_and_not_the_last_bot(crew, chat):
    root = crew.tell(chat, "@editor hello")
    chain = crew.tell(chat, "@researcher @writer go", after=root, hold=Dispatch)
    crew.model.queue("writer", Use("set_aside"), BROKEN)
    crew.model.queue("concierge", Use("control", action="stop"))
    crew.tell(chat, "please halt the crew", after=root, hold=Dispatch)
    crew.settle()
    assert crew.task(chain).state == "stopped"
