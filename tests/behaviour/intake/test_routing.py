import pytest

from tests.simulation import BOTS
from threadcrew.domain.task.effects import Dispatch


@pytest.mark.parametrize(
    "text",
    ["@writer a poem", "@Writer, a poem", "@WRITER: a poem", "＠writer：a poem", "@writer！a poem", "@writer. a poem"],
)
def test_a_leading_name_picks_the_bot_and_its_answer_has_no_label(crew, chat, text):
    assert chat.texts(crew.tell(chat, text)) == ["writer answers: a poem"]
    assert "Be the writer." in crew.model.calls[0].system


@pytest.mark.parametrize("text", ["ask @writer about it", "@types/node is broken"])
def test_anything_else_goes_to_the_concierge(crew, chat, text):
    assert chat.texts(crew.tell(chat, text)) == [f"concierge answers: {text}"]


def test_a_follow_up_goes_to_the_bot_that_last_gave_a_plain_answer(crew, chat):
    root = crew.tell(chat, "@writer a poem")
    for text in ("shorter", "@researcher @editor check it", "shorter still", "@concierge thanks", "and now?"):
        crew.tell(chat, text, after=root)
    assert crew.model.bots == ["writer", "writer", "researcher", "editor", "report", "writer", "concierge", "concierge"]


def test_a_follow_up_that_has_to_wait_goes_to_the_bot_that_is_answering(crew, chat):
    root = crew.tell(chat, "@writer a poem", hold=Dispatch)
    crew.tell(chat, "about autumn", after=root)
    assert crew.model.bots == ["writer", "writer"]


def test_a_reply_goes_to_the_bot_that_it_quotes(crew, chat):
    root = crew.tell(chat, "@writer a poem")
    crew.tell(chat, "@editor a title", after=root)
    crew.tell(chat, "again", after=root, quoting=chat.posts[0])
    crew.tell(chat, "@researcher is it true?", after=root, quoting=chat.posts[0])
    assert crew.model.bots[2:] == ["writer", "researcher"]
    assert '<quote from="writer">\nwriter answers: a poem\n</quote>' in crew.model.calls[3].user


@pytest.mark.parametrize("text", ["@wirter a poem", "@researcher @wirter a poem"])
def test_an_unknown_bot_is_refused_with_the_closest_names_and_nobody_stands_in(crew, chat, text):
    (refusal,) = chat.texts(crew.tell(chat, text))
    assert refusal.startswith("That cannot start: there is no bot named @wirter here. You can ask @writer, ")
    assert not crew.model.calls


def test_a_disabled_bot_is_refused_by_name_and_as_a_follow_up(crew, chat):
    root = crew.tell(chat, "@writer a poem")
    crew.configure(bots=BOTS | {"writer": {"enabled": False}})
    for text in ("@writer again", "again"):
        crew.tell(chat, text, after=root)
        assert chat.posts[-1].text.startswith("That cannot start: @writer is disabled. You can ask ")
        assert chat.posts[-1].text.count("@writer") == 1
    assert len(crew.model.calls) == 1


def test_a_bot_that_lists_rooms_is_unknown_in_the_others(crew, slack):
    crew.configure(bots={"payroll": {"rooms": ["C0FINANCE"]}})
    assert slack.texts(crew.tell(slack, "@payroll hi", room="C0FINANCE")) == ["payroll answers: hi"]
    assert slack.texts(crew.tell(slack, "@payroll hi")) == [
        "That cannot start: there is no bot named @payroll here. You can ask @concierge."
    ]


def test_a_bot_on_a_host_is_not_answered_for_in_lambda(crew, web):
    crew.configure(bots={"coder": {"host": "laptop", "roles": ["member"]}})
    (pause,) = web.texts(crew.tell(web, "@coder hi"))
    assert "is paused: the host laptop is not paired" in pause
    assert not crew.model.calls


@pytest.mark.parametrize("mark", [":", ",", "，"])
def test_punctuation_after_our_mention_changes_nothing(crew, chat, mark):
    said = chat.say("@writer a poem")
    part, key = {"slack": ("event", "text"), "telegram": ("message", "text"), "discord": ("d", "content")}[chat.name]
    said.body[part][key] = said.body[part][key].replace(" ", f"{mark} ", 1)
    crew.deliver(chat, said)
    crew.settle()
    assert chat.texts(said) == ["writer answers: a poem"]


def test_a_chain_has_a_longest_length(crew, web):
    assert web.texts(crew.tell(web, "@writer " * 21 + "go")) == [
        "You can name at most 20 bots in one request. Please split it up."
    ]
