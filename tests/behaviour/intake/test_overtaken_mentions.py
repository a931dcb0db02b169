"""Slack sends an event again a minute after a failure, by when its thread may have gone on."""

import pytest

from tests.fakes.prompts import texts_in
from threadcrew import platforms


def arrive_late(crew, slack, mention):
    crew.wait(60)
    assert crew.deliver(slack, mention) == 200
    crew.settle()
    return requests_and_hints(crew)


def requests_and_hints(crew):
    return [words for call in crew.model.calls for words in (call.request, *texts_in("hint", call.user))]


def is_stored(crew, words):
    return any(words.encode() in row.body for row in crew.table.rows.values())


@pytest.mark.parametrize("opens_thread", [True, False])
def test_a_follow_up_that_overtakes_the_first_mention_reaches_the_bot_once_and_after_it(crew, slack, opens_thread):
    mention = slack.say("one", after=None if opens_thread else slack.say("hm", mention=False))
    follow_up = crew.tell(slack, "THE-FOLLOW-UP", after=mention, mention=False)
    assert not is_stored(crew, "THE-FOLLOW-UP")
    assert arrive_late(crew, slack, mention) == ["one", "THE-FOLLOW-UP"]
    assert arrive_late(crew, slack, follow_up) == ["one", "THE-FOLLOW-UP"]
    assert slack.statuses(follow_up)[-1] == "done"


def test_what_was_said_to_others_meanwhile_is_neither_answered_nor_stored(crew, slack):
    mention = slack.say("one")
    crew.tell(slack, "<@U0BOB> NOT-FOR-US, is it?", after=mention, mention=False)
    crew.tell(slack, "NOT-FOR-US at all", "bob", mention, mention=False)
    crew.tell(slack, "NOT-FOR-US then", after=mention, mention=False)
    assert arrive_late(crew, slack, mention) == ["one"]
    assert not is_stored(crew, "NOT-FOR-US")


def test_a_thread_that_cannot_be_read_does_not_hold_up_the_mention(crew, slack):
    mention = slack.say("one")
    slack.fail("history", "429")
    assert arrive_late(crew, slack, mention) == ["one"]


def test_a_follow_up_whose_look_up_fails_needs_no_sweeper(crew, slack):
    crew.tell(slack, "THE-FOLLOW-UP", after=(mention := slack.say("one")), mention=False)
    crew.wait(60)
    assert crew.deliver(slack, mention) == 200
    platforms.lookups.cache_clear()
    slack.fail("who", "500", "500")
    crew.settle()
    assert requests_and_hints(crew) == ["one", "THE-FOLLOW-UP"]
