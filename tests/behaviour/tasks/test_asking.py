"""A step asks its author, waits at no cost, and goes on from its transcript with the answer."""

import pytest

from tests.behaviour.agents.test_transcription import VOICE, WORDS, endpoint, listen_with  # noqa: F401
from tests.behaviour.cast import is_stored
from tests.crews import planned, question, will_plan
from tests.designs import create, will_design
from tests.fakes.chat import Sent
from tests.fakes.models import BROKEN, Use, Uses
from threadcrew.domain.task.effects import Dispatch
from threadcrew.domain.task.task import State

CITY = "Which city do you mean?"


@pytest.fixture
def ask(crew):
    def ask(chat, request="@researcher report on the shop", **arguments):
        crew.model.queue("researcher", Use("ask_person", question=CITY, **arguments))
        return crew.tell(chat, request)

    return ask


def told(crew, bot="researcher"):
    return "\n".join(crew.model.last(bot).notes)


def test_it_waits_for_days_at_no_cost_and_the_reply_goes_on_from_the_transcript(crew, chat, ask):
    said = ask(chat)
    assert (CITY in chat.texts(said)[-1], chat.statuses(said)[-1], crew.unfinished()) == (True, "asking", [])
    crew.clock.now += 20 * 24 * 3600
    crew.lose_everything_but_the_table()
    reply = crew.tell(chat, "Lisbon", after=said)
    first, second = crew.model.calls
    assert (second.user, second.tools, second.reasoning) == (first.user, first.tools, ("THE-THOUGHT",))
    assert "<hint>\nLisbon\n</hint>" in told(crew)
    assert (chat.statuses(said)[-1], chat.statuses(reply)[-1], crew.unfinished()) == ("done", "done", [])


def test_an_answer_stays_with_a_step_that_pauses_before_it_has_taken_it(crew, slack, ask, monkeypatch):
    crew.configure(limits={"step_attempts": 1})
    said = ask(slack)
    with monkeypatch.context() as broken:
        broken.setattr("threadcrew.agents.agent_loop.Calls", lambda *_: {}["the transcript cannot be read"])
        reply = crew.tell(slack, "Lisbon", after=said)
    assert (crew.task(said).state, len(crew.model.calls)) == (State.PAUSED, 1)
    crew.tell(slack, "continue", after=said)
    assert (len(crew.model.calls), "<hint>\nLisbon\n</hint>" in told(crew)) == (2, True)
    assert (sum(CITY in text for text in slack.texts(said)), slack.statuses(reply)[-1]) == (1, "done")


@pytest.mark.parametrize("files", [(), (Sent("map.txt", b"By the river", "text/plain"),)])
def test_a_second_message_does_not_take_the_answer_back_from_a_step_that_is_about_to_go_on(crew, telegram, ask, files):
    said = ask(telegram)
    crew.wait(5)
    crew.model.queue("researcher", Use("look_around"))
    crew.tell(telegram, "Lisbon", after=said, hold=Dispatch)
    crew.wait(5, hold=Dispatch)
    crew.deliver(telegram, telegram.say("the old town", after=said, files=files))
    dispatch, *late = crew.signals
    crew.signals[:] = [dispatch]
    crew.settle()
    crew.signals += late
    crew.wait(5)
    assert sum(CITY in text for text in telegram.texts(said)) == 1
    assert "<hint>\nLisbon\n" in "".join(crew.model.calls[1].notes)
    assert any("the old town" in "".join((call.request, *call.notes)) for call in crew.model.calls)


def test_a_planned_step_that_asks_is_not_judged_and_all_later_ones_know_the_answer(crew, slack):
    will_plan(crew.model, planned("researcher", "writer", place="here"))
    crew.model.queue("researcher", Use("ask_person", question=CITY))
    said = crew.tell(slack, "report on the shop")
    crew.press(slack, question(slack, said), "Run")
    assert (crew.task(said).state, crew.model.calls[-1].bot) == (State.UNCONFIRMED, "researcher")
    asked = len(crew.model.calls)
    crew.tell(slack, "Lisbon", after=said)
    again, *later = crew.model.calls[asked:]
    assert [call.bot for call in (again, *later)] == ["researcher", "checker", "writer", "checker", "report"]
    assert f'from="a bot, asking the author">\n{CITY}' in crew.model.last("writer").user
    assert all(call.user.count("Lisbon") == 1 for call in later if call.bot == "writer")
    assert all("Lisbon" in call.user for call in later)
    assert CITY in crew.model.last("writer").user


def test_a_choice_is_a_button_that_only_the_author_can_press_and_only_once(crew, chat, ask):
    said = ask(chat, choices=["Lisbon", "R&D_site"])
    post = question(chat, said)
    value = post.buttons["R&D_site"]
    crew.press(chat, post, "Lisbon", "bob")
    assert len(crew.model.calls) == 1
    for _ in range(2):
        crew.press(chat, post, "R&D_site", value=value)
    assert (len(crew.model.calls), post.buttons, crew.task(said).state) == (2, {}, State.DONE)
    assert "<hint>\nR&D_site\n</hint>" in told(crew)


def test_the_web_chat_takes_a_choice_and_a_typed_answer(crew, web, ask):
    crew.press(web, question(web, ask(web, choices=["Lisbon", "Porto"])), "Porto")
    assert "<hint>\nPorto\n</hint>" in told(crew)
    crew.tell(web, "Faro", after=ask(web, choices=["Lisbon", "Porto"]))
    assert ("<hint>\nFaro\n</hint>" in told(crew), len(crew.model.calls)) == (True, 4)


def test_choices_that_do_not_fit_on_buttons_are_listed(crew, slack, ask):
    said = ask(slack, choices=[f"City {number}" for number in range(7)])
    assert (question(slack, said), "City 6" in slack.texts(said)[-1]) == (None, True)


@pytest.mark.parametrize("words", ["yes", "no", "cancel"])
def test_words_that_answer_other_questions_are_a_plain_answer(crew, slack, ask, words):
    crew.tell(slack, words, after=ask(slack))
    assert f"<hint>\n{words}\n</hint>" in told(crew)


def test_a_file_is_an_answer(crew, chat, ask):
    crew.tell(chat, "this one", after=ask(chat), files=[Sent("shop.txt", b"Rua Augusta", "text/plain")])
    assert (len(crew.model.calls), "Rua Augusta" in told(crew), crew.unfinished()) == (2, True, [])


def test_a_voice_note_is_an_answer(crew, telegram, ask, endpoint):  # noqa: F811
    crew.tell(telegram, "", after=ask(telegram), files=[VOICE])
    assert (len(crew.model.calls), f"<hint>\n{WORDS}\n</hint>" in told(crew)) == (2, True)


def test_stop_still_stops(crew, slack, ask):
    said = ask(slack, choices=["Lisbon"])
    post = question(slack, said)
    crew.tell(slack, "stop", after=said)
    assert (crew.task(said).state, post.buttons, len(crew.model.calls)) == (State.STOPPED, {}, 1)


def test_neither_another_person_nor_a_request_to_another_bot_answers(crew, slack, ask):
    said = ask(slack)
    crew.tell(slack, "Porto", "bob", after=said)
    crew.tell(slack, "@writer a haiku", after=said)
    assert crew.task(said).state is State.UNCONFIRMED
    crew.tell(slack, "@researcher Lisbon", after=said)
    assert (crew.task(said).state, "<hint>\nLisbon\n</hint>" in told(crew)) == (State.DONE, True)


def test_what_the_author_has_written_meanwhile_comes_before_the_question(crew, slack):
    crew.model.queue("researcher", Use("ask_person", question=CITY))
    said = crew.tell(slack, "@researcher report on the shop", hold=Dispatch)
    crew.tell(slack, "the one in Lisbon", after=said)
    assert (slack.showing(CITY), "in Lisbon" in told(crew), len(crew.model.calls)) == ([], True, 2)


def test_an_answer_that_is_deleted_before_it_is_taken_is_asked_for_again(crew, slack, ask):
    said = ask(slack)
    reply = crew.tell(slack, "SECRET-CITY", after=said, hold=Dispatch)
    crew.deliver(slack, slack.delete(reply))
    crew.wait(120)
    assert (len(slack.showing(CITY)), len(crew.model.calls), is_stored(crew, "SECRET-CITY")) == (2, 1, False)


def test_a_reply_asks_one_question_and_an_empty_one_is_refused(crew, slack):
    asking = [Use("ask_person", question=words) for words in (" ", CITY, "And when?")]
    crew.model.queue("researcher", Uses(*asking))
    said = crew.tell(slack, "@researcher report on the shop")
    crew.tell(slack, "Lisbon", after=said)
    empty, _, second = crew.model.last("researcher").outputs
    assert ("Give a question" in empty, "one question at a time" in second) == (True, True)
    assert (len(slack.showing(CITY)), slack.showing("And when?")) == (1, [])


@pytest.mark.parametrize("words", ["continue, but in French", "@writer continue in French", "继续，in French"])
def test_words_that_come_with_continue_reach_the_step(crew, slack, words):
    crew.configure(limits={"step_attempts": 1})
    crew.model.queue("writer", BROKEN)
    said = crew.tell(slack, "@writer a haiku")
    crew.tell(slack, words, after=said)
    request = crew.model.last("writer").request
    assert (crew.model.bots, crew.task(said).state) == (["writer", "writer"], State.DONE)
    assert ("a haiku" in request, "in French" in request) == (True, True)


def test_so_do_words_that_the_concierge_takes_for_continue(crew, slack):
    crew.configure(limits={"step_attempts": 1})
    crew.model.queue("writer", BROKEN)
    crew.model.queue("concierge", Use("control", action="continue"))
    crew.tell(slack, "try again in French", after=crew.tell(slack, "@writer a haiku"))
    assert "in French" in crew.model.last("writer").request


def test_without_a_paused_task_continue_begins_an_ordinary_request(crew, slack):
    said = crew.tell(slack, "@writer a story")
    crew.tell(slack, "continue the story", after=said)
    assert crew.model.last("writer").request == "continue the story"


def test_a_bot_on_trial_has_nobody_to_ask(crew, slack):
    crew.configure(new_bots={"roles": ["member"]})
    will_design(crew.model, create("linter"))
    said = crew.tell(slack, "I need a linter")
    crew.press(slack, question(slack, said), "Create")
    on_trial = crew.model.last("linter")
    crew.tell(slack, "@linter hello")
    assert ["ask_person" in call.tools for call in (on_trial, crew.model.last("linter"))] == [False, True]


def test_a_question_says_to_reply_to_it_since_a_groups_other_messages_do_not_reach_the_bot(crew, telegram):
    crew.model.queue("researcher", Use("ask_person", question="Which city?"))
    said = crew.tell(telegram, "@researcher the weather")
    (post,) = telegram.posts
    crew.tell(telegram, "Lisbon", mention=False, quoting=post)
    assert ("reply to this message" in post.text, crew.task(said).state) == (True, "done")
