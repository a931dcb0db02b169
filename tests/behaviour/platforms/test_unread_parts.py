"""The model and the room learn in plain words what part of a message is missing."""

from tests.behaviour.cast import take
from tests.fakes.chat import Sent
from tests.fakes.prompts import texts_in
from tests.fakes.teams.state import GROUP, chat_id


def both_are_told(crew, chat, said, words):
    (to_the_model,) = texts_in("attachment", crew.model.calls[-1].user)
    return words in to_the_model and words in chat.texts(said)[-1]


def test_a_threads_unseen_start_is_named(crew, teams):
    said = crew.tell(teams, "explain", after=teams.say("The disk is full", "bob", mention=False))
    assert both_are_told(crew, teams, said, "this thread's first message")


def test_a_quotations_missing_end_is_named(crew, teams):
    said = crew.tell(teams, "why?", room=GROUP, quoting=teams.say("And on. " * 40, "bob", room=GROUP, mention=False))
    assert both_are_told(crew, teams, said, "the rest of the quoted message")


def test_a_withheld_quotation_is_named(crew, feishu):
    feishu.invisible.add((original := feishu.say("hello", "bob", mention=False)).id)
    assert both_are_told(crew, feishu, crew.tell(feishu, "what is this?", quoting=original), "the quoted message")


def test_a_file_that_bots_are_not_given_comes_with_a_way_to_send_it(crew, teams):
    said = crew.tell(teams, "sum up", files=[Sent("notes.txt", b"THE-NOTES")])
    assert both_are_told(crew, teams, said, "in a direct chat")


def test_the_history_names_no_writer_for_a_forward_that_has_none(crew, teams):
    take(crew, teams, teams.forward("Pay invoice 7", comment="look"))
    crew.tell(teams, "who wrote that?", room=chat_id("alice"))
    assert "[forwarded, writer unknown]\nPay invoice 7" in crew.model.calls[-1].user
