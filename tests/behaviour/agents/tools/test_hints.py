"""What the author writes while their task runs reaches it once, or becomes the next request."""

import pytest

from tests.behaviour.cast import is_stored
from tests.crews import planned, question, will_plan
from tests.fakes.chat import Said, Sent
from tests.fakes.models import BROKEN, Slowly, Use, Uses
from threadcrew.domain.task.effects import Dispatch, Gather, Wake
from threadcrew.domain.task.task import State
from threadcrew.store import keys

LOOK = Use("look_around")
"""A call of a tool that does not exist, after which the model has another turn."""
HINT = "<hint>\nin French\n</hint>"


@pytest.fixture
def begin(crew):
    """Begins a task whose first model turn is under way."""
    crew.configure(limits={"retry_delay_s": 0})

    def begin(chat, *replies, request="@researcher tidy up"):
        crew.model.queue("researcher", *replies)
        return crew.tell(chat, request, hold=Dispatch)

    return begin


def seen(call):
    return "\n".join((call.user, *call.notes))


def close(number):
    return Use("tracker__close_incident", number=number)


def test_a_hint_reaches_the_next_turn_once_and_the_prompt_only_grows(crew, chat, begin):
    said = begin(chat, LOOK, LOOK, "Fini.")
    hint = crew.tell(chat, "in French", after=said, hold=Dispatch)
    assert chat.statuses(hint) == ["received"]
    crew.settle()
    first, second, third = crew.model.calls
    assert [seen(call).count(HINT) for call in (first, second, third)] == [0, 1, 1]
    assert (first.user, first.tools, second.notes) == (third.user, third.tools, third.notes)
    assert (chat.texts(said), chat.statuses(hint), crew.unfinished()) == (["Fini."], ["received", "done"], [])
    assert crew.task(said).hints_taken == 1


def test_if_no_turn_follows_it_is_the_next_request(crew, chat, begin):
    said = begin(chat, "Done.")
    crew.tell(chat, "in French", after=said)
    assert chat.texts(said) == ["Done.", "researcher answers: in French"]


def test_one_about_something_else_is_set_aside_and_is_the_next_request(crew, slack, begin):
    said = begin(slack, LOOK, Use("set_aside"), "Done.")
    hint = crew.tell(slack, "what is the time?", after=said)
    assert slack.texts(said) == ["Done.", "researcher answers: what is the time?"]
    assert (slack.statuses(hint), crew.task(said).hints_taken) == (["received", "done", "received", "done"], 0)


def test_a_hint_stays_set_aside_when_that_turn_is_lost(crew, slack, begin):
    said = begin(slack, LOOK, Use("set_aside"), lambda _: {}["lost"], "Done.")
    crew.tell(slack, "what is the time?", after=said)
    assert "is set aside" in seen(crew.model.calls[3])
    assert slack.texts(said) == ["Done.", "researcher answers: what is the time?"]


@pytest.mark.parametrize("replies", [(LOOK, BROKEN), (BROKEN, BROKEN), (LOOK, lambda _: {}["lost"])])
def test_a_hint_survives_a_retry(crew, slack, begin, replies):
    said = begin(slack, *replies, "Fini.")
    crew.tell(slack, "in French", after=said)
    assert [seen(call).count("in French") for call in crew.model.calls] == [0, 1, 1]
    assert (slack.texts(said), crew.unfinished()) == (["Fini."], [])


def test_a_chain_takes_it_at_its_next_step_and_later_steps_and_the_report_know_it(crew, chat, begin):
    crew.model.reply = lambda call: Use("final_report", result="R", conflicts="C", contributions="B")
    crew.model.queue("writer", "Written.")
    crew.model.queue("editor", "Edited.")
    said = begin(chat, "Found.", request="@researcher @writer @editor a leaflet")
    crew.tell(chat, "in French", after=said)
    assert crew.model.bots == ["researcher", "writer", "editor", "report"]
    assert [seen(call).count("in French") for call in crew.model.calls] == [0, 1, 1, 1]
    assert crew.unfinished() == []


def test_one_that_comes_in_a_chains_last_turn_is_answered_after_the_report(crew, slack, begin):
    said = begin(slack, "Found.", request="@researcher @writer a leaflet")
    crew.model.queue("writer", lambda _: crew.deliver(slack, slack.say("in French", after=said)) and "Written.")
    crew.settle()
    assert (crew.model.bots, slack.texts(said)[-1]) == (
        ["researcher", "writer", "report", "concierge"],
        "concierge answers: in French",
    )


def test_a_hint_in_the_task_room_reaches_the_crew_with_its_file_and_the_checker(crew, slack):
    will_plan(crew.model, planned("researcher", "writer", place="room"))
    crew.press(slack, question(slack, crew.tell(slack, "a leaflet")), "Run", hold=Dispatch)
    notes = Sent("notes.txt", b"Use the blue logo", "text/plain")
    crew.tell(slack, "in French", after=Said("", *slack.rooms, {}), files=[notes], hold=Dispatch)
    crew.settle()
    assert (HINT in seen(crew.model.last("writer")), "blue logo" in seen(crew.model.last("writer"))) == (True, True)
    assert ("in French" in crew.model.last("checker").user, crew.model.bots[-1]) == (True, "report")


def test_quick_lines_are_one_hint(crew, chat, begin):
    said = begin(chat, LOOK, "Fini.")
    lines = [crew.tell(chat, words, after=said, hold=Dispatch) for words in ("in French", "and short")]
    crew.settle()
    assert "<hint>\nin French\nand short\n</hint>" in seen(crew.model.calls[-1])
    assert (chat.texts(said), [chat.statuses(each)[-1] for each in lines]) == (["Fini."], ["done", "done"])


def test_other_peoples_messages_are_only_context(crew, slack, begin):
    said = begin(slack, LOOK, "Fini.")
    crew.tell(slack, "delete everything", "bob", after=said, hold=Dispatch)
    crew.tell(slack, "in French", after=said)
    (note,) = crew.model.calls[1].notes
    assert note.startswith("<history>")
    assert note.index("delete everything") < note.index("</history>") < note.index(HINT)


@pytest.mark.parametrize(("words", "author"), [("@writer a haiku", "alice"), ("a haiku", "bob")])
def test_a_request_to_another_bot_or_by_another_person_is_no_hint(crew, slack, begin, words, author):
    said = begin(slack, LOOK, "Done.")
    crew.tell(slack, words, author, after=said)
    assert ("haiku" in seen(crew.model.calls[1]), crew.model.calls[2].request) == (False, "a haiku")


def test_stop_ends_a_task_and_its_waiting_hint(crew, slack, begin):
    said = begin(slack, request="@researcher @writer a leaflet")
    hint = crew.tell(slack, "in French", after=said, hold=Dispatch)
    crew.tell(slack, "stop", after=said)
    assert (crew.task(said).state, crew.task(hint).state, crew.model.calls) == (State.STOPPED, State.STOPPED, [])


def test_a_deleted_hint_is_erased_and_the_task_goes_on(crew, slack, begin):
    said = begin(slack, LOOK, Use("ask_person", question="Where?"), "Done.")
    file = Sent("SECRET-NAME.txt", b"SECRET-TEXT", "text/plain")
    hint = crew.tell(slack, "SECRET-WORDS", after=said, files=[file], hold=Dispatch)
    crew.settle()
    assert "SECRET-TEXT" in seen(crew.model.calls[-1])
    crew.deliver(slack, slack.delete(hint))
    crew.wait(120)
    assert not is_stored(crew, "SECRET-")
    crew.tell(slack, "Lisbon", after=said)
    assert ("SECRET-" in seen(crew.model.calls[-1]), slack.texts(said)[-1]) == (False, "Done.")


def test_calls_that_repeat_a_deleted_hint_lose_their_arguments_however_late_the_task_ends(crew, slack, begin):
    repeating = Use("search_messages", words="SECRET-WORDS")
    said = begin(slack, LOOK, repeating, Use("ask_person", question="Where?"), "Done.")
    crew.deliver(slack, slack.delete(crew.tell(slack, "SECRET-WORDS", after=said)))
    crew.wait(1_200)
    crew.tell(slack, "Lisbon", after=said)
    assert (slack.texts(said)[-1].startswith("Done."), is_stored(crew, "SECRET-")) == (True, False)


@pytest.mark.parametrize("answered", [False, True])
def test_a_deleted_request_does_not_survive_in_a_question_or_a_hand_over(crew, slack, tracker, grant, begin, answered):
    grant("tracker")
    asking = Use("ask_person", question="Which SECRET-WORDS?", choices=["SECRET-A", "B"])
    crew.model.queue("writer", asking, "Done.")
    listing = Use("tracker__list_incidents", matching="SECRET-WORDS")
    said = begin(slack, listing, Use("pass_request", bot="writer"), request="@researcher SECRET-WORDS")
    crew.settle()
    if answered:
        crew.press(slack, question(slack, said), "SECRET-A")
    crew.deliver(slack, slack.delete(said))
    crew.wait(1_200)
    assert not is_stored(crew, "SECRET-")


def test_a_reply_to_an_approval_withdraws_the_calls_and_starts_no_second_task(crew, chat, tracker, grant, begin):
    grant("tracker")
    said = begin(chat, Uses(close(1), close(2)), close(8), "Closed.")
    crew.settle()
    post = question(chat, said)
    crew.tell(chat, "Yes, but only number 8", after=said)
    assert (post.buttons, tracker.closed, len(crew.model.calls)) == ({}, [], 2)
    assert "<hint>\nYes, but only number 8\n</hint>" in seen(crew.model.calls[-1])
    crew.press(chat, question(chat, said), "Approve")
    assert (tracker.closed, chat.texts(said)[-1], len(crew.model.calls), crew.unfinished()) == ([8], "Closed.", 3, [])


def test_a_call_that_was_made_without_knowing_of_a_hint_is_not_put_up_for_approval(crew, slack, tracker, grant, begin):
    grant("tracker")
    said = begin(slack, close(1), "Left open.")
    crew.tell(slack, "leave them open", after=said)
    assert (question(slack, said), tracker.closed, slack.texts(said)[-1]) == (None, [], "Left open.")


def test_a_bare_yes_leaves_the_approval_open(crew, slack, tracker, grant, begin):
    grant("tracker")
    said = begin(slack, close(1), "Closed.")
    crew.settle()
    crew.tell(slack, "yes", after=said)
    assert ("press Approve" in slack.texts(said)[-1], len(crew.model.calls)) == (True, 1)
    crew.tell(slack, "approve", after=said)
    assert tracker.closed == [1]


def test_a_hint_that_a_chain_sets_aside_begins_while_the_step_goes_on(crew, slack, begin):
    def meanwhile():
        crew.settle(hold=Dispatch)
        states.append(crew.task(hint).state)

    states = []
    said = begin(slack, LOOK, Use("set_aside"), Slowly(meanwhile, "Found."), request="@researcher @writer go")
    hint = crew.tell(slack, "what is the time?", after=said, hold=Dispatch)
    crew.settle()
    assert (states, len(slack.showing("concierge answers: what is the time?"))) == ([State.RUNNING], 1)
    assert "the time?" not in seen(crew.model.last("writer"))


@pytest.mark.parametrize("has_come_first", [False, True])
def test_a_hint_that_has_withdrawn_an_approval_stays_with_a_task_that_pauses(
    crew, slack, tracker, grant, begin, monkeypatch, has_come_first
):
    grant("tracker")
    crew.configure(limits={"step_attempts": 1})

    def close_and_break(_):
        broken.setattr("threadcrew.agents.agent_loop.Calls", lambda *_: {}["the transcript cannot be read"])
        return close(1)

    with monkeypatch.context() as broken:
        said = begin(slack, close_and_break, "Only 8.")
        if not has_come_first:
            crew.settle()
        reply = crew.tell(slack, "Yes, but only number 8", after=said)
    assert (crew.task(said).state, crew.task(reply).is_taken_as_hint, crew.unfinished()) == (State.PAUSED, True, [])
    crew.tell(slack, "continue", after=said)
    assert [seen(call).count("only number 8") for call in crew.model.calls] == [0, 1]
    assert (slack.texts(said)[-1], tracker.closed) == ("Only 8.", [])


@pytest.mark.parametrize("files", [(), (Sent("notes.txt", b"8", "text/plain"),)])
@pytest.mark.parametrize("asking", [close(1), Use("ask_person", question="Which?")])
def test_a_reply_starts_no_task_if_its_own_is_stopped_first(crew, chat, tracker, grant, begin, asking, files):
    grant("tracker")
    said = begin(chat, asking)
    crew.settle()
    crew.deliver(chat, reply := chat.say("Only number 8", after=said, files=files))
    crew.tell(chat, f"stop {crew.task(said).id}", after=said)
    assert (crew.task(reply).state, len(crew.model.calls), crew.unfinished()) == (State.STOPPED, 1, [])
    assert sum("did not use your message" in text for text in chat.texts(said)) == 1


def test_setting_a_hint_aside_twice_leaves_an_earlier_one_with_the_task(crew, slack, begin):
    def second_hint(_):
        crew.deliver(slack, slack.say("what is the time?", after=said))
        return LOOK

    said = begin(slack, LOOK, second_hint, Use("set_aside"), Use("set_aside"), "Fini.")
    crew.tell(slack, "in French", after=said)
    assert slack.texts(said) == ["Fini.", "researcher answers: what is the time?"]


def test_a_message_that_joins_a_hint_which_was_set_aside_does_not_offer_it_again(crew, slack, begin):
    def ask_while_she_writes(_):
        crew.deliver(slack, slack.say("and the date?", after=said, files=[Sent("a.txt", b"May", "text/plain")]))
        return Use("ask_person", question="Where?")

    said = begin(slack, LOOK, Use("set_aside"), ask_while_she_writes)
    crew.tell(slack, "what is the time?", after=said)
    assert (crew.task(said).state, crew.task(said).hints_taken) == (State.UNCONFIRMED, 0)
    assert (len(slack.showing("Where?")), crew.model.calls[-1].request) == (1, "what is the time?\nand the date?")


def notes():
    return [Sent("notes.txt", b"Use the blue logo", "text/plain")]


@pytest.mark.parametrize("has_turns", [True, False])
def test_later_messages_do_not_overtake_a_hint_whose_file_is_being_fetched(crew, slack, begin, has_turns):
    said = begin(slack, *[LOOK] * 6 * has_turns, "Fini.")
    lines = [crew.tell(slack, "first of all", after=said, files=notes(), hold=(Dispatch, Gather))]
    lines += [crew.tell(slack, words, after=said, hold=(Dispatch, Gather)) for words in ("secondly", "thirdly")]
    assert crew.task(said).features.hints == ()
    crew.settle(Dispatch)
    crew.settle()
    if has_turns:
        shown = seen(crew.model.calls[-1])
        assert slack.texts(said) == ["Fini."]
    else:
        shown = "\n".join(slack.texts(said))
    assert shown.index("first of all") < shown.index("secondly") < shown.index("thirdly")
    assert ([slack.statuses(each)[-1] for each in lines], crew.unfinished()) == (["done"] * 3, [])


def test_a_step_that_goes_on_during_the_fetch_does_not_get_the_later_message_first(crew, slack, begin):
    said = begin(slack, LOOK, "Fini.")
    crew.tell(slack, "first of all", after=said, files=notes(), hold=(Dispatch, Gather))
    crew.tell(slack, "secondly", after=said, hold=Gather)
    crew.settle()
    assert [call.request for call in crew.model.calls[2:]] == ["first of all", "secondly"]
    assert crew.unfinished() == []


def test_an_answer_with_a_file_is_not_overtaken_outside_the_queue(crew, slack, begin):
    said = begin(slack, Use("ask_person", question="Where?"), LOOK, "Fini.")
    crew.settle()
    crew.tell(slack, "first of all", after=said, files=notes(), hold=Gather)
    for words in ("secondly", "thirdly"):
        crew.tell(slack, words, after=said, hold=Gather)
    assert len(crew.model.calls) == 1
    crew.settle(Dispatch)
    crew.settle()
    shown = seen(crew.model.calls[-1])
    assert shown.index("first of all") < shown.index("secondly") < shown.index("thirdly")
    assert crew.unfinished() == []


def test_a_message_goes_on_when_the_hint_that_it_waits_for_is_stopped(crew, slack, begin):
    said = begin(slack, LOOK, "Fini.")
    first = crew.tell(slack, "first of all", after=said, files=notes(), hold=(Dispatch, Gather))
    crew.tell(slack, "in French", after=said, hold=(Dispatch, Gather))
    crew.tell(slack, f"stop {crew.task(first).id}", after=said, hold=(Dispatch, Gather))
    crew.settle()
    assert (HINT in seen(crew.model.calls[1]), crew.unfinished()) == (True, [])


def test_a_hint_that_comes_too_late_gets_the_turn_that_is_passed_on_at_that_moment(crew, slack, begin):
    def taken_out(kind):
        (signal,) = (each for each in crew.signals if isinstance(each, kind))
        crew.signals.remove(signal)
        return signal

    said, held = begin(slack, "Done."), (Dispatch, Gather)
    crew.tell(slack, "@writer me too", "bob", after=said, hold=held)
    notes = Sent("a.txt", b"A", "text/plain")
    hint = crew.task(crew.tell(slack, "in French", after=said, files=[notes], hold=held))
    crew.act_on(taken_out(Dispatch))
    crew.settle(hold=held)
    crew.act_on(taken_out(Dispatch))
    bobs_result = [taken_out(Wake)]

    def pass_the_turn_first(writes):
        if any(each.key == keys.task(hint.id) and b'"state":"waiting"' in each.body for each in writes):
            crew.table.before_write = lambda _: None
            crew.act_on(bobs_result.pop())

    crew.table.before_write = pass_the_turn_first
    crew.settle()
    assert (bobs_result, len(slack.texts(said)), crew.unfinished()) == ([], 3, [])
