"""A slow answer from a host streams in place."""

import asyncio

import pytest

from tests.crews import planned, question, will_plan
from tests.fakes import slack as slack_fake
from threadcrew_host.steps.journal import Entry
from threadcrew_host.steps.step import Step

HOSTS_SECRET = "correct horse battery staple"


@pytest.fixture
def write(crew, host):
    """The agent writes these pieces, each after a pause, and the host reports as its program does."""

    def write(*pieces, every_s=5, opens_think=False):
        held = host.held[0]
        step = Step(Entry(held.report.task, held.report.attempt, "coder", "c"), held.work, [HOSTS_SECRET], None, int)

        step.draft.opens_think = opens_think

        async def note(piece):
            step.note(written=piece)

        for piece in pieces:
            crew.wait(every_s)
            asyncio.run(note(piece))
            host.report(progress=step.report().progress)
        return step.clean("".join(pieces))

    return write


def all_shown(chat):
    return [text for post in chat.posts for text in (*post.versions, post.text)]


def test_a_slow_answer_streams_in_one_post_which_the_whole_answer_replaces(crew, chat, host, write):
    crew.tell(chat, "@coder explain")
    text = write("ONE two ", "three four ", "five.")
    (post,) = chat.showing("ONE")
    assert (post.versions[0].startswith("ONE two"), "three" in post.versions[0], "four" in post.text) == (
        True,
        False,
        True,
    )
    host.finish(text)
    assert (chat.showing("ONE"), post.text) == ([post], "ONE two three four five.")


def test_a_fast_answer_is_one_post(crew, chat, host, write):
    crew.tell(chat, "@coder explain")
    host.finish(write("ONE two ", "three.", every_s=0.5))
    assert [post.versions for post in chat.showing("ONE")] == [[]]


def test_it_streams_no_faster_than_the_platform_allows(crew, chat, host, write):
    crew.tell(chat, "@coder explain")
    write(*["WORD "] * 80, every_s=0.25)
    (post,) = chat.showing("WORD")
    assert 2 <= len(post.versions) <= {"slack": 10, "telegram": 5, "discord": 10}[chat.name]


def test_a_secret_or_reasoning_that_is_split_across_pieces_never_shows(crew, chat, host, write):
    crew.tell(chat, "@coder explain")
    token = slack_fake.TOKEN
    pieces = ["<thi", "nk>PRIVATE ", "thoughts </th", "ink>Use ", token[:12], f"{token[12:]} and correct ho"]
    host.finish(write(*pieces, "rse batt", "ery staple to ", "sign in."))
    (post,) = chat.showing("Use ")
    assert (len(post.versions) >= 3, post.text) == (True, "Use [redacted] and [redacted] to sign in.")
    assert not [text for text in all_shown(chat) for bad in ("<thi", "PRIVATE", "xoxb", "correct") if bad in text]


def test_what_a_host_has_not_filtered_passes_the_deployments_filter(crew, slack, host):
    crew.tell(slack, "@coder explain")
    crew.wait(5)
    host.progress(text=f"<think>PRIVATE</think>SHOWN <!channel> {slack_fake.TOKEN}", is_filtered=True)
    (post,) = slack.showing("SHOWN")
    assert not [bad for bad in ("PRIVATE", "<!channel>", slack_fake.TOKEN) if bad in post.markup]


@pytest.mark.parametrize(("opens_think", "shown"), [(True, ["The answer", "The answer is"]), (None, [])])
def test_a_reply_that_may_begin_inside_its_reasoning_shows_none_of_it(crew, slack, host, write, opens_think, shown):
    crew.tell(slack, "@coder explain")
    write("PRIVATE one ", "PRIVATE two\n</think>\n", "The answer ", "is ", opens_think=opens_think)
    assert [text for text in all_shown(slack) if "coder" not in text] == shown


def test_the_preview_of_an_older_host_is_not_shown_since_it_may_be_reasoning(crew, slack, host):
    crew.tell(slack, "@coder explain")
    crew.wait(5)
    host.progress(text="PRIVATE so far")
    assert slack.showing("PRIVATE") == []


@pytest.mark.parametrize("end", ["stop", "error"])
def test_half_an_answer_does_not_stay(crew, chat, host, write, end):
    said = crew.tell(chat, "@coder explain")
    write("HALF an ", "answer ")
    assert chat.showing("HALF")
    crew.tell(chat, "stop", after=said) if end == "stop" else host.finish(error="out of disk")
    assert chat.showing("HALF") == []


def test_a_planned_result_is_not_shown_before_its_check(crew, slack, host):
    will_plan(crew.model, planned("coder", "writer"))
    crew.press(slack, question(slack, crew.tell(slack, "build it")), "Run")
    crew.wait(5)
    host.progress(text="UNCHECKED words", is_filtered=True)
    assert (host.held[0].work.wants_preview, slack.showing("UNCHECKED")) == (False, [])


def test_the_room_is_shown_that_the_bot_works(crew, chat, host):
    said = crew.tell(chat, "@coder explain")
    chat.typing.clear()
    crew.wait(100)
    assert said.place in chat.typing
