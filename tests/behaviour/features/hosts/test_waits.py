"""A step on a host waits for a time, a reply or an event, and goes on in a new attempt."""

import pytest

from tests.behaviour.cast import id_of
from tests.triggers import fire, section
from tests.waits import DAY, skip, wait_on_host
from threadcrew.domain.task.task import State

RUN = {"run": {"id": 812, "conclusion": "failure"}}
FOR_THE_RUN = {"trigger": "ci", "filter": "run.id == `812`"}


@pytest.fixture
def ci(crew, slack, host):
    crew.configure(triggers={"ci": section(request="", when="run.conclusion")})


def wait(host, text="", **arguments):
    assert wait_on_host(host, **arguments).objection == ""
    host.finish(text, waits=True)


def told(host):
    work = host.held[0].work
    return work.history + work.request


def test_a_wait_holds_nothing_and_its_step_goes_on_after_the_host_has_restarted(crew, chat, host):
    said = crew.tell(chat, "@coder watch the shop")
    wait(host, "So far, so good.", seconds=20 * DAY, say="Back later.")
    assert (chat.texts(said)[0], "Back later." in chat.texts(said)[1]) == ("So far, so good.", True)
    task = crew.task(said)
    assert (host.held, task.attempt, task.active, task.due_at) == ([], None, False, task.wait.until)
    host.disconnect()
    skip(crew, 20 * DAY)
    host.process = "second"
    host.connect()
    first, second = (step.work for step in host.taken)
    assert (second.context, second.step) == (first.context, first.step)
    assert all(words in second.request for words in ("say: Back later.", "The time has come.", "repeat no action"))
    host.finish("Still good.")
    assert (len(chat.showing("Still good.")), crew.task(said).state, crew.unfinished()) == (1, State.DONE, [])


def test_the_bot_takes_other_requests_during_a_wait_which_stop_ends(crew, slack, host):
    said = crew.tell(slack, "@coder watch the shop")
    wait(host)
    other = crew.tell(slack, "@coder tidy up")
    host.finish("Tidied.")
    crew.tell(slack, "stop", after=said)
    skip(crew, DAY)
    assert (slack.texts(other), crew.task(said).state, len(host.taken)) == (["Tidied."], State.STOPPED, 2)


@pytest.mark.parametrize("bots", ["@coder", "@coder @tester"])
def test_each_reply_is_data_and_ends_one_wait_even_if_it_comes_early(crew, slack, host, bots):
    said = crew.tell(slack, f"{bots} ask <@{id_of(slack, 'bob')}> about the draft")
    crew.tell(slack, "FIRST-REPLY", "bob", said, mention=False)
    wait(host, reply_from="Bob")
    assert (told(host).count("FIRST-REPLY\n</message>"), "FIRST-REPLY" in host.held[0].work.request) == (1, True)
    wait(host, reply_from="Bob", say="Any news?")
    assert (host.held, len(slack.showing("Any news?"))) == ([], 1)
    crew.tell(slack, "SECOND-REPLY", "bob", said, mention=False)
    assert (told(host).count("FIRST-REPLY"), told(host).count("SECOND-REPLY"), "<hint>" in told(host)) == (1, 1, False)


def test_an_agent_with_its_session_is_given_a_reply_once(crew, slack, host):
    said = crew.tell(slack, f"@coder ask <@{id_of(slack, 'bob')}> about the draft")
    wait(host, reply_from="Bob")
    crew.tell(slack, "THE-REPLY", "bob", said, mention=False)
    for _ in range(2):
        wait(host)
        skip(crew, DAY)
    works = [step.work for step in host.taken]
    assert [(work.news + work.request).count("THE-REPLY") for work in works] == [0, 1, 0, 0]
    assert "THE-REPLY" in works[-1].history


@pytest.mark.usefixtures("ci")
@pytest.mark.parametrize("is_early", [False, True])
def test_an_event_ends_one_wait_and_is_fenced(crew, slack, host, is_early):
    crew.tell(slack, "@coder tell me when run 812 finishes")
    assert host.held[0].work.triggers == "ci"
    if is_early:
        fire(crew, RUN)
    wait(host, **FOR_THE_RUN)
    if not is_early:
        fire(crew, {"run": {"id": 811, "conclusion": "success"}})
        assert host.held == []
        fire(crew, RUN)
    assert '"conclusion": "failure"' in told(host).rpartition("<tool_output>")[2].partition("</tool_output>")[0]
    wait(host, **FOR_THE_RUN)
    assert host.held == []
    skip(crew, DAY)
    assert ("no such event has come" in told(host), crew.store.waits.watches("ci")) == (True, [])


@pytest.mark.usefixtures("ci")
@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ({"until": "soon"}, "ISO time"),
        ({"reply_from": "Bob"}, "whom the author has @mentioned"),
        ({"trigger": "other"}, "no such trigger"),
        ({"trigger": "ci", "filter": "run.["}, "not JMESPath"),
        ({"trigger": "ci", "reply_from": "Bob"}, "not for both"),
        ({"say": "x" * 2000}, "at most 1500"),
    ],
)
def test_a_wait_that_breaks_a_rule_does_not_begin_whatever_the_host_says(crew, slack, host, arguments, why):
    said = crew.tell(slack, "@coder wait")
    assert why in wait_on_host(host, **arguments).objection
    host.finish("Done.", waits=True)
    assert (slack.texts(said), crew.task(said).state) == (["Done."], State.DONE)


def test_the_limits_of_a_task_and_of_an_author_hold(crew, slack, host):
    crew.configure(limits={"waits_per_task": 1, "waits_per_author": 1})
    for _ in range(2):
        crew.tell(slack, "@coder wait")
        wait(host)
    assert "already has 1 tasks that wait" in told(host)
    assert "has waited 1 times" in wait_on_host(host).objection


def test_a_wait_that_the_outcome_does_not_confirm_does_not_begin(crew, slack, host):
    said = crew.tell(slack, "@coder wait")
    wait_on_host(host)
    host.finish("Done.")
    assert (slack.texts(said), crew.task(said).state) == (["Done."], State.DONE)


def test_a_hint_that_the_attempt_has_missed_comes_before_the_wait(crew, slack, host):
    said = crew.tell(slack, "@coder wait")
    crew.tell(slack, "rather do it now", after=said)
    wait(host)
    assert ("No wait was begun" in told(host), "rather do it now" in host.hints().text) == (True, True)


@pytest.mark.parametrize(
    ("word", "state"), [("stop", "done"), ("continue", "unconfirmed"), ("continue, but now", "running")]
)
def test_a_wait_that_is_handed_in_during_a_pause_begins_only_at_a_plain_continue(crew, slack, host, word, state):
    said = crew.tell(slack, "@coder wait")
    wait_on_host(host)
    host.vanish()
    crew.wait(900)
    host.connect()
    host.finish("So far.", waits=True)
    crew.tell(slack, word, after=said)
    assert (slack.texts(said).count("So far."), crew.task(said).state) == (1, state)
    assert ["No wait was begun" in step.work.request for step in host.held] == [True] * (state == "running")


def test_a_chains_next_step_is_not_told_of_the_wait(crew, slack, host):
    crew.tell(slack, "@coder @tester a report")
    wait(host)
    skip(crew, DAY)
    host.finish("The figures.")
    assert (host.held[0].work.bot, "asked to wait" in told(host)) == ("tester", False)
