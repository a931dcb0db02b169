import pytest

from tests.crews import BOTS, planned, question, will_plan
from tests.fakes.models import Use
from threadcrew.domain.task.effects import Dispatch, FlushOutbox, Start, Wake

RAN = ["concierge", "planner", "researcher", "writer", "report"]


def understands(crew, said, answer):
    crew.model.queue("concierge", Use("answer_question", task=crew.task(said).id, answer=answer))


def test_run_runs_exactly_the_plan_and_takes_the_buttons_away(crew, chat, propose):
    said, plan = propose()
    crew.press(chat, plan, "Run")
    assert crew.model.bots == RAN
    assert "<duty>\nDUTY-writer\n</duty>" in crew.model.last("writer").user
    assert (plan.buttons, plan.versions) == ({}, [plan.text])
    assert chat.statuses(said) == ["received", "asking", "received", "done"]
    assert [person for person, _ in chat.ephemeral_messages] == ["alice"]


@pytest.mark.parametrize("words", ["Run", "go ahead!", "确认"])
def test_a_plain_word_confirms_without_a_model(crew, chat, propose, words):
    crew.tell(chat, words, after=propose()[0])
    assert crew.model.bots == RAN


def test_a_plain_word_from_someone_who_was_not_asked_is_an_ordinary_request(crew, chat, propose):
    said, _ = propose()
    for author in ("bob", "olivia"):
        crew.tell(chat, "ok", author, said)
        assert "answer_question" not in crew.model.calls[-1].tools
        assert "THE-GOAL" not in crew.model.calls[-1].user
    assert crew.task(said).state == "unconfirmed"


def test_the_authors_own_words_confirm_through_the_concierge_and_never_queue(crew, chat, propose):
    said, _ = propose()
    crew.tell(chat, "@editor something slow", "bob", said, hold=Dispatch)
    crew.signals.clear()
    understands(crew, said, "yes")
    crew.tell(chat, "looks right to me, off you go", after=said)
    assert "DUTY-writer" in crew.model.last("concierge").user
    assert crew.task(said).state == "done"


def test_in_the_terminal_a_plan_takes_words(crew, web):
    will_plan(crew.model, planned("researcher", "writer"))
    said = crew.tell(web, "the report")
    assert list(web.posts[0].buttons) == ["Run", "Change", "Cancel"]
    crew.tell(web, "yes", after=said)
    assert crew.model.bots == RAN


@pytest.mark.parametrize("button", ["Run", "Change", "Cancel"])
def test_anyone_else_who_presses_is_told_privately_that_it_is_not_theirs(crew, chat, propose, button):
    said, plan = propose()
    crew.press(chat, plan, button, "bob")
    ((person, text),) = chat.ephemeral_messages
    assert (person, "not yours" in text) == ("bob", True)
    assert (crew.task(said).state, len(chat.posts)) == ("unconfirmed", 1)


def test_an_owner_may_confirm(crew, chat, propose):
    crew.press(chat, propose()[1], "Run", "olivia")
    assert crew.model.bots == RAN


def test_the_concierge_cannot_be_talked_into_confirming_anothers_plan(crew, chat, propose):
    alices, _ = propose()
    propose(author="olivia", where={"after": alices})
    understands(crew, alices, "yes")
    crew.tell(chat, "confirm Alice's plan", "olivia", alices)
    assert crew.task(alices).state == "unconfirmed"


def test_two_presses_and_a_redelivery_make_one_run(crew, chat, propose):
    _, plan = propose()
    first, second = (chat.press(plan, plan.buttons["Run"]) for _ in range(2))
    assert [crew.deliver(chat, press) for press in (first, first, second)] == [200] * 3
    crew.settle()
    assert crew.model.bots == RAN
    assert "answered or replaced" in chat.ephemeral_messages[1][1]


def test_cancel_runs_nothing(crew, chat, propose):
    said, plan = propose()
    value = plan.buttons["Run"]
    crew.press(chat, plan, "Cancel")
    crew.press(chat, plan, "Run", value=value)
    assert (crew.model.bots, plan.buttons, chat.statuses(said)[-1]) == (["concierge", "planner"], {}, "stopped")


def test_a_plan_that_was_stopped_cannot_be_confirmed(crew, chat, propose):
    said, plan = propose()
    value = plan.buttons["Run"]
    crew.tell(chat, "stop", after=said)
    crew.press(chat, plan, "Run", value=value)
    assert crew.model.bots == ["concierge", "planner"]


def test_a_change_is_an_edit_that_keeps_untouched_steps_and_ends_the_old_buttons(crew, chat, propose):
    said, old = propose("researcher", "analyst", "writer")
    old_value = old.buttons["Run"]
    crew.press(chat, old, "Change")
    assert "what should change" in chat.ephemeral_messages[0][1]
    understands(crew, said, "change")
    reworded = {"bot": "researcher", "duty": "Said another way.", "keep": 1}
    crew.model.queue("planner", planned(reworded, {"bot": "writer", "keep": 3}, "editor", goal="", bounds=""))
    crew.tell(chat, "drop the analyst, and have it edited", after=said, quoting=old)

    new = question(chat, said)
    assert "<edit>\ndrop the analyst, and have it edited" in crew.model.last("planner").user
    shown, changes = new.text.split("What changed")
    assert all(words in shown for words in ("version 2", "THE-GOAL", "DUTY-researcher", "DUTY-writer"))
    assert [line.split(":")[0] + line[-8:] for line in changes.split("\n")[2:]] == [
        "• Removed-analyst",
        "• NewY-editor",
    ]
    assert old.buttons == {}
    crew.press(chat, old, "Run", value=old_value)
    assert crew.task(said).state == "unconfirmed"
    crew.press(chat, new, "Run")
    assert crew.model.bots[-4:] == ["researcher", "writer", "editor", "report"]


def test_words_written_before_a_version_cannot_confirm_it(crew, chat, propose):
    said, _ = propose()
    crew.tell(chat, "sounds good", after=said, hold=Start)
    slow = crew.signals.pop()
    understands(crew, said, "change")
    crew.model.queue("planner", planned("lawyer", "editor"))
    crew.tell(chat, "no wait, use the lawyer", after=said)
    understands(crew, said, "yes")
    crew.send(slow)
    crew.settle()
    assert crew.task(said).state == "unconfirmed"


@pytest.mark.parametrize("insists", [False, True])
def test_an_edit_of_one_step_that_replaces_everything_goes_back_once(crew, web, insists):
    crew.configure(bots=BOTS)
    everything = planned("lawyer", "analyst", goal="OTHER")
    one = Use("planned", kind="crew", steps=[{"bot": "analyst", "order": 1}, {"bot": "writer", "keep": 2}])
    will_plan(crew.model, planned("researcher", "writer"), everything, everything if insists else one)
    said = crew.tell(web, "the report")
    crew.model.queue("concierge", Use("answer_question", task=crew.task(said).id, answer="change"))
    crew.tell(web, "have the analyst do step 1", after=said)
    assert "replaced the goal and every step" in crew.model.last("planner").user
    assert crew.task(said).plan.crew == (("lawyer", "analyst") if insists else ("analyst", "writer"))


def test_an_edit_that_is_refused_leaves_the_plan_on_offer(crew, chat, propose):
    said, _ = propose()
    understands(crew, said, "change")
    crew.model.queue("planner", planned(kind="new_bot"))
    crew.tell(chat, "make it an app", after=said)
    assert chat.showing("cannot create a bot")
    crew.press(chat, question(chat, said), "Run")
    assert crew.model.bots[-3:] == ["researcher", "writer", "report"]


def test_the_bots_are_checked_again_at_confirmation(crew, chat, propose):
    said, plan = propose()
    crew.configure(bots=BOTS | {"writer": {"enabled": False}})
    crew.press(chat, plan, "Run")
    assert "@writer is disabled" in chat.ephemeral_messages[0][1]
    assert crew.task(said).state == "unconfirmed"


def test_the_bots_are_checked_again_before_every_step(crew, chat, run):
    said = run(hold=Wake)
    crew.configure(bots=BOTS | {"writer": {"rooms": ["elsewhere"]}})
    crew.settle()
    assert "cannot be used for this" in chat.texts(said)[-1]
    assert "writer" not in crew.model.bots


def test_two_people_plan_at_once_in_one_conversation(crew, chat):
    will_plan(crew.model, planned("researcher", "writer", goal="ALICES-GOAL"))
    will_plan(crew.model, planned("lawyer", "editor", goal="BOBS-GOAL"))
    alices = crew.tell(chat, "a report", hold=Dispatch)
    bobs = crew.tell(chat, "a contract", "bob", alices)
    crew.tell(chat, "run", "bob", alices)
    assert [crew.task(said).state for said in (alices, bobs)] == ["unconfirmed", "done"]
    assert not any("ALICES-GOAL" in call.user for call in crew.model.calls)
    crew.tell(chat, "run", after=alices)
    assert not any("BOBS-GOAL" in crew.model.last(bot).user for bot in ("researcher", "writer", "report"))
    assert crew.task(alices).state == "done"


def test_with_two_open_plans_a_word_never_guesses_and_a_reply_decides(crew, chat, propose):
    first, plan = propose()
    second, _ = propose("lawyer", "editor", where={"after": first})
    crew.tell(chat, "yes", after=first)
    assert "Which one?" in chat.texts(first)[-1]
    crew.tell(chat, "yes", after=first, quoting=plan)
    assert [crew.task(said).state for said in (first, second)] == ["done", "unconfirmed"]


def test_a_long_plan_has_its_buttons_at_its_end(crew, chat, propose):
    _, plan = propose(*[{"bot": "writer", "duty": f"Part {n}. " + "word " * 200} for n in range(12)])
    assert len(chat.posts) > 2
    assert plan is chat.posts[-1]
    crew.press(chat, plan, "Cancel")
    (before,) = plan.versions
    assert (plan.buttons, plan.text.removeprefix(before).strip("*\n")) == ({}, "Cancelled.")


@pytest.mark.parametrize("value", ["", "stop:1:2", "yes:a:b:c", "yes:../x:y"])
def test_a_button_that_is_not_ours_does_nothing(crew, chat, propose, value):
    _, plan = propose()
    assert crew.deliver(chat, chat.press(plan, value)) == 200
    assert crew.signals == []


@pytest.mark.parametrize("words", ["delete", "删除", "add", "skip"])
def test_a_word_for_another_kind_of_question_does_nothing_to_a_plan(crew, chat, propose, words):
    said, _ = propose()
    crew.tell(chat, words, after=said)
    crew.tell(chat, f"{words} {crew.task(said).id}", after=said)
    assert crew.task(said).state == "unconfirmed"


@pytest.mark.parametrize("how", ["replies to the old post", "arrives late", "comes before the new post"])
def test_a_yes_to_one_version_never_runs_the_next(crew, chat, propose, how):
    said, old = propose()
    late = chat.say("yes", after=said)
    understands(crew, said, "change")
    crew.model.queue("planner", planned("lawyer", "editor"))
    crew.tell(chat, "use the lawyer", after=said, hold=FlushOutbox if "before" in how else ())
    crew.deliver(chat, late if "late" in how else chat.say("yes", after=said, quoting=old if "old" in how else None))
    crew.settle()
    assert crew.task(said).state == "unconfirmed"
    assert "lawyer" not in crew.model.bots


@pytest.mark.parametrize("replying", [True, False])
def test_a_yes_to_a_bot_does_not_run_a_plan_that_is_still_open(crew, chat, propose, replying):
    said, _ = propose()
    crew.model.queue("editor", "Shall I shorten it?")
    crew.tell(chat, "@editor look at this", after=said)
    crew.tell(chat, "yes", after=said, quoting=chat.posts[-1] if replying else None)
    assert (crew.task(said).state, chat.texts(said)[-1]) == ("unconfirmed", "editor answers: yes")


def test_a_reply_in_ones_own_words_is_about_the_plan_that_it_quotes(crew, chat, propose):
    first, plan = propose(goal="FIRST-GOAL")
    propose(goal="SECOND-GOAL", where={"after": first})
    for author, shown in (("bob", False), ("alice", True), ("olivia", True)):
        crew.tell(chat, "this one looks good", author, first, quoting=plan)
        assert ("FIRST-GOAL" in crew.model.calls[-1].user, "SECOND-GOAL" in crew.model.calls[-1].user) == (shown, False)


def test_a_new_job_while_a_plan_is_open_waits_for_its_turn(crew, chat, propose):
    said, _ = propose()
    crew.tell(chat, "@editor something slow", "bob", said, hold=Dispatch)
    crew.signals.clear()
    crew.model.queue("concierge", Use("hand_over", bot="lawyer"))
    assert crew.task(crew.tell(chat, "is this clause fine?", after=said)).state == "waiting"


def test_an_edit_that_fails_leaves_the_plan_on_offer(crew, chat, propose):
    said, _ = propose()
    understands(crew, said, "change")
    crew.model.queue("planner", "no plan", "no plan")
    crew.tell(chat, "make it better", after=said)
    assert chat.showing("That could not be changed")
    assert "Run" in question(chat, said).buttons


def test_a_plan_that_the_platform_refuses_is_reported_and_cannot_be_confirmed_unseen(crew, chat, propose):
    chat.fail("post", chat.GONE)
    said, _ = propose()
    crew.wait(1)
    assert "could not be posted" in chat.texts(said)[0]
    crew.tell(chat, "ok", after=said)
    assert crew.task(said).state == "unconfirmed"
