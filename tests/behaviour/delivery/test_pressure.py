"""A rate limit on ornament never delays an answer, and leaves nothing stale for good."""

import pytest

from tests.behaviour.platforms.discord.acting import use
from tests.crews import BOTS, planned, question, will_plan
from tests.fakes.models import Slowly
from tests.fakes.slack import TIERS
from threadcrew.domain.messages.posts import MOST_TRIES

WHOLE = "One two. Three four."
FOR_LONG = ["429"] * (MOST_TRIES + 2)


def counting(*between):
    return Slowly("One ", 5, "two. ", *between, 5, "Three ", 5, "four.")


def limit(chat, *methods):
    for method in methods:
        chat._faults[chat.METHODS.get(method, method)].extend(FOR_LONG)


def showing(chat, said):
    if chat.name == "telegram":
        return chat.statuses(said)[-1:]
    message = said.id if chat.name == "discord" else (said.place.room, said.id)
    return [chat.STATUSES[each] for each in chat.reactions[message]]


def test_a_stream_that_may_not_begin_is_skipped(crew, chat):
    chat.fail("stream" if chat.name == "slack" else "post", "429")
    crew.model.reply = Slowly("One ", 5, "two. ", 1, "Three four.")
    crew.tell(chat, "count")
    assert [(post.versions, post.text) for post in chat.posts] == [([], WHOLE)]
    assert crew.unfinished() == []


def test_an_answer_that_may_not_replace_its_stream_is_posted_anew(crew, chat):
    crew.model.reply = counting(lambda: limit(chat, "edit"))
    crew.tell(chat, "count")
    assert ([post.text for post in chat.posts], crew.unfinished()) == ([WHOLE], [])


def test_half_streamed_text_is_deleted_however_long_that_is_limited(crew, chat):
    crew.model.reply = counting(lambda: limit(chat, "edit", "delete", "chat.stopStream"))
    said = crew.tell(chat, "count")
    assert len(chat.showing(WHOLE)) == 1
    crew.model.reply = "Next."
    crew.tell(chat, "@writer and?", after=said)
    assert (len(chat.showing("Next.")), len(chat.showing("One two."))) == (1, 2)
    crew.wait(3600)
    assert ([post.text for post in chat.showing("One")], crew.unfinished()) == ([WHOLE], [])


def test_a_checklist_is_overtaken_by_the_answer_and_folded_in_the_end(crew, chat):
    crew.configure(bots=BOTS)
    will_plan(crew.model, planned("researcher", "writer"))
    plan = question(chat, crew.tell(chat, "the report"))
    limit(chat, "edit", "edit")
    crew.press(chat, plan, "Run")
    assert len(chat.showing("THE-RESULT")) == 1
    crew.wait(3600)
    assert ([post.text for post in chat.posts if post.buttons], crew.unfinished()) == ([], [])


def test_an_old_status_goes_however_long_that_is_limited(crew, chat):
    crew.model.reply = Slowly("", lambda: limit(chat, "react", *["unreact"] * (chat.name != "telegram")), WHOLE)
    said = crew.tell(chat, "count")
    assert (chat.texts(said), showing(chat, said)) == ([WHOLE], ["received"])
    crew.wait(3600)
    assert (showing(chat, said), crew.unfinished()) == (["done"], [])


@pytest.mark.parametrize("wait_s", [1, 30])
def test_a_limited_reaction_leaves_no_signal_waiting_ahead_of_the_answers(crew, slack, wait_s):
    """On AWS, a signal that waits holds up the later ones of its conversation."""
    slack.retry_after_s, repeated = wait_s, []
    crew.repeat = lambda *signal: repeated.append(signal)
    limit(slack, "react", "assistant.threads.setStatus")
    crew.model.reply = Slowly("<think>", *[1, "hm "] * 9, "</think>", WHOLE)
    assert (slack.texts(crew.tell(slack, "count")), repeated) == ([WHOLE], [])


def test_a_limited_status_of_a_slash_command_does_not_come_after_its_last(crew, discord):
    discord.fail("react", "429")
    use(crew, discord, "ask hello")
    crew.wait(300)
    assert discord.reactions[discord.posts[0].id] == {"✅"}


def test_a_busy_workspace_gets_each_answer_at_once_and_is_tidy_afterwards(crew, slack):
    slack.tiers = {method: most // 10 for method, most in TIERS.items()}
    crew.model.reply = Slowly("One ", 2.5, "two. ", 0.5, "Three four.")
    requests = []
    for _ in range(12):
        requests.append(said := crew.tell(slack, "count"))
        assert WHOLE in slack.texts(said)
    assert slack.calls.count("reactions.remove") <= slack.tiers["reactions.remove"] + 1
    crew.wait(900)
    assert [(slack.texts(said), showing(slack, said)) for said in requests] == [([WHOLE], ["done"])] * 12
    assert crew.unfinished() == []
