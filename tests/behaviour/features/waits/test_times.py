"""A bot waits until a time, at no cost, and goes on from its transcript with its author's present rights."""

import pytest

from tests.behaviour.cast import reply
from tests.behaviour.features.webchat.conftest import Someone
from tests.compatibility.storage import EmbeddedStorage
from tests.crews import question
from tests.fakes.models import Use, Uses
from tests.waits import DAY, HOUR, output, skip, wait
from threadcrew import platforms
from threadcrew.app import restart
from threadcrew.domain.task.effects import Dispatch
from threadcrew.domain.task.task import State
from threadcrew_infra.exports import transfer

ASK = "@researcher look again tomorrow"


def waiting(crew, chat, *later, author="alice", **arguments):
    crew.model.queue("researcher", wait(crew, **arguments), *later)
    return crew.tell(chat, ASK, author)


def test_it_holds_nothing_while_it_waits_and_then_goes_on_from_its_transcript(crew, chat):
    said = waiting(crew, chat, "It has shipped.", say="I will look tomorrow.")
    (post,) = chat.texts(said)
    assert ("I will look tomorrow." in post, "is waiting until Saturday 2027-01-16" in post) == (True, True)
    assert (crew.timers, crew.store.overdue(crew.clock.now + DAY - HOUR).tasks) == ({}, [])
    crew.tell(chat, "@writer meanwhile, say hello", after=said)
    skip(crew, DAY - HOUR)
    assert crew.model.bots == ["researcher", "writer"]
    skip(crew, HOUR)
    first, _, second = crew.model.calls
    assert (second.user, second.reasoning, "The time has come" in output(crew)) == (first.user, ("THE-THOUGHT",), True)
    assert ("I will look tomorrow." in chat.texts(said)[0], "and goes on" in chat.texts(said)[0]) == (True, True)
    assert ("It has shipped." in chat.texts(said)[-1], crew.unfinished()) == (True, [])


def test_the_answer_after_a_wait_notifies_the_author(crew, slack):
    waiting(crew, slack, "It has shipped.")
    skip(crew, DAY)
    assert slack.posts[-1].fields["text"].startswith("<@U0ALICE>")


def test_status_and_the_console_say_what_waits_and_stop_ends_it(crew, web):
    crew.model.queue("researcher", wait(crew))
    said = crew.tell(web, ASK)
    assert "researcher: waiting until Saturday 2027-01-16" in reply(crew, web, "status", after=said)
    shown = Someone(crew, "alice")("GET", f"/tasks/{said.task}")["task"]
    assert shown["waits"].startswith("waiting until Saturday 2027-01-16")
    crew.tell(web, "stop", after=said)
    skip(crew, DAY)
    assert (crew.task(said).state, len(crew.model.calls), crew.unfinished()) == (State.STOPPED, 1, [])


def test_only_its_author_can_have_it_go_on_early_and_a_bare_yes_does_not(crew, slack):
    said = waiting(crew, slack)
    post = question(slack, said)
    crew.press(slack, post, "Go on now", "bob")
    crew.tell(slack, "yes", after=said)
    assert crew.task(said).state is State.UNCONFIRMED
    crew.press(slack, post, "Go on now")
    assert (crew.task(said).state, "cut short" in output(crew)) == (State.DONE, True)


def test_an_author_who_has_left_the_room_gets_no_further_step(crew, chat):
    said = waiting(crew, chat)
    chat.gone.add("alice")
    skip(crew, DAY)
    assert (crew.task(said).state, len(crew.model.calls)) == (State.STOPPED, 1)
    assert "no longer in this room" in chat.texts(said)[-1]


def test_an_admin_who_is_one_no_longer_cannot_go_on_with_a_bot_for_admins(crew, slack):
    crew.configure(bots={"researcher": {"instructions": "Research.", "roles": ["admin"]}})
    slack.users["alice"] = {"is_admin": True}
    said = waiting(crew, slack)
    slack.users.clear()
    platforms.lookups.cache_clear()  # its cache follows the real clock
    skip(crew, DAY)
    assert (crew.task(said).state, len(crew.model.calls)) == (State.PAUSED, 1)


@pytest.mark.parametrize("until", ["Friday", "2020-01-01T09:00", "2028-01-01", "", "9999-12-31T23:59-23:00"])
def test_a_deadline_has_to_be_a_time_in_the_coming_days(crew, slack, until):
    said = waiting(crew, slack, until=until)
    assert (crew.task(said).state, "within 90 days. It is now 2027-01-15" in output(crew)) == (State.DONE, True)


def test_a_time_without_an_offset_is_the_authors(crew):
    crew.model.queue("researcher", wait(crew, until="2027-01-18"))
    alice = Someone(crew, "alice")
    alice.send("alice", ASK, time_zone="Asia/Tokyo")
    assert "until Monday 2027-01-18 09:00 JST" in alice.texts("alice")[-1]


def test_waits_are_bounded_for_a_task_and_for_a_person(crew, slack):
    crew.configure(limits={"waits_per_task": 1, "waits_per_author": 1})
    first = waiting(crew, slack)
    second = waiting(crew, slack)
    assert (crew.task(second).state, "already has 1 tasks that wait" in output(crew)) == (State.DONE, True)
    assert crew.task(waiting(crew, slack, author="bob", seconds=9 * DAY)).state is State.UNCONFIRMED
    crew.model.queue("researcher", wait(crew, 2 * DAY))
    skip(crew, DAY)
    assert (crew.task(first).state, "waited 1 times, which is the limit" in output(crew)) == (State.DONE, True)
    assert crew.task(waiting(crew, slack)).state is State.UNCONFIRMED


def test_a_task_that_has_waited_makes_no_schedule(crew, slack):
    crew.model.queue("concierge", wait(crew), Use("schedule"))
    said = crew.tell(slack, "look again tomorrow")
    skip(crew, DAY)
    assert (crew.task(said).state, "cannot set up more work" in slack.texts(said)[-1]) == (State.REFUSED, True)


def test_what_the_author_writes_just_before_the_wait_is_taken_instead(crew, slack):
    crew.model.queue("researcher", wait(crew, say="Until tomorrow."), "As you wish.")
    said = crew.tell(slack, ASK, hold=Dispatch)
    crew.tell(slack, "no, answer now", after=said)
    assert "<hint>\nno, answer now" in crew.model.last("researcher").notes[-1]
    assert (crew.task(said).state, slack.showing("Until tomorrow.")) == (State.DONE, [])


def test_two_waits_in_one_reply_follow_each_other(crew, slack):
    crew.model.queue("researcher", Uses(wait(crew, HOUR), wait(crew, DAY)))
    said = crew.tell(slack, ASK)
    skip(crew, HOUR)
    assert (crew.task(said).state, len(crew.model.calls)) == (State.UNCONFIRMED, 1)
    skip(crew, DAY)
    assert (crew.task(said).state, len(crew.model.last("researcher").outputs)) == (State.DONE, 2)


@pytest.mark.parametrize("take_over", [True, False])
def test_a_wait_of_thirty_days_spans_a_restart_and_an_export(tmp_path, tmp_path_factory, take_over):
    source, target = (EmbeddedStorage(tmp_path_factory.mktemp(name)) for name in ("source", "target"))
    first = source.simulation()
    first.model.queue("researcher", wait(first, 30 * DAY))
    Someone(first, "alice").send("alice", ASK)
    skip(first, 10 * DAY)
    source.reopen()
    restarted = source.simulation()
    restarted.clock.now = first.clock.now
    restart.resume(restarted.deployment)
    skip(restarted, 10 * DAY)
    transfer.export(source.archive, source.blobs, tmp_path / "all.gz")

    second = target.simulation()
    second.clock.now = restarted.clock.now
    transfer.import_into(target.archive, second.deployment, tmp_path / "all.gz", merge=False, take_over=take_over)
    alice = Someone(second, "alice")
    if not take_over:  # the first stack may still be running, and would go on too
        assert [task.state for task in second.store.tasks.unfinished()] == [State.PAUSED]
        alice.send("alice", "continue")
    second.model.queue("researcher", "A month on.")
    skip(second, 10 * DAY - HOUR)
    assert (len(first.model.calls), restarted.model.calls, second.model.calls) == (1, [], [])
    skip(second, HOUR)
    (call,) = second.model.calls
    assert (call.user, call.reasoning) == (first.model.calls[0].user, ("THE-THOUGHT",))
    assert alice.texts("alice").count("A month on.") == 1
