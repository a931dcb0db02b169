"""Whatever answers our posts comes to rest at any pace, and a monitor that does not is still answered."""

from itertools import cycle

import pytest

from tests.behaviour.features.triggers.test_messages import APPS, hear, on_messages
from tests.triggers import fire, outcomes, section
from threadcrew.domain.triggers.chains import LONGEST_CHAIN, LONGEST_UNLIKELY_CHAIN

HOUR = 3600
paces = pytest.mark.parametrize("pace_s", [1, 300, 3000, 3 * HOUR])


def skip(crew, seconds):
    """Lets time pass with one sweep, at its end."""
    crew.clock.now += max(0, seconds - 60)
    crew.wait(min(seconds, 60))


def answer_every_post(crew, slack, send, delays, most=LONGEST_CHAIN + 2):
    """Sends an event after each answer and each notice of ours, until we have long been silent."""
    send(0)
    heard, silent_s, step_s, delay = 0, 0, max(60, *delays), cycle(delays)
    while silent_s < 10 * step_s:
        if heard < len(slack.showing("writer answers") + slack.showing("set itself off")):
            heard, silent_s = heard + 1, 0
            assert heard <= most
            skip(crew, next(delay))
            send(heard)
        else:
            skip(crew, step_s / 2)
            silent_s += step_s / 2


@paces
@pytest.mark.parametrize("source", ["webhook", "posts"])
def test_a_loop_ends_with_one_notice_whose_reply_does_not_restart_it(crew, slack, source, pace_s):
    crew.configure(triggers={"ci": section() if source == "webhook" else on_messages(slack, {"from": [APPS["slack"]]})})

    def send(number):
        return fire(crew, f"re {number}") if source == "webhook" else hear(crew, slack, slack.app_says(f"re {number}"))

    answer_every_post(crew, slack, send, [pace_s])
    assert outcomes(crew) == ["task"] * LONGEST_CHAIN + ["refused"] * 2
    assert (len(crew.model.calls), len(slack.showing("set itself off"))) == (LONGEST_CHAIN, 1)
    send("news")
    assert outcomes(crew)[-1] == "task"


@paces
def test_two_triggers_that_hear_only_each_other_end_with_one_notice(crew, slack, pace_s):
    """They share no state, so they stand for two stacks as well."""
    crew.configure(triggers={"a": section(), "b": section()})
    answer_every_post(crew, slack, lambda n: fire(crew, f"re {n}", name="ab"[n % 2]), [pace_s], 2 * LONGEST_CHAIN + 2)
    assert len(slack.showing("set itself off")) == 1
    assert "due" not in outcomes(crew, "a") + outcomes(crew, "b")


def test_a_loop_of_uneven_pace_ends_later(crew, slack):
    crew.configure(triggers={"ci": section()})
    answer_every_post(crew, slack, lambda n: fire(crew, f"re {n}"), [30, 3000, 400], LONGEST_UNLIKELY_CHAIN + 1)
    assert outcomes(crew) == ["task"] * LONGEST_UNLIKELY_CHAIN + ["refused"] * 2
    assert len(slack.showing("set itself off")) == 1


@pytest.mark.parametrize(
    ("gaps", "late"), [([300], 2), ([3000], 2), ([3 * HOUR], 2), ([200, HOUR, 900], 0), ([24 * HOUR], 0)]
)
def test_a_slow_monitor_has_every_alert_answered_and_is_tested_at_most_once(crew, slack, gaps, late):
    crew.configure(triggers={"ci": section()})
    for number, gap_s in zip(range(2 * LONGEST_CHAIN + 4), cycle(gaps), strict=False):
        fire(crew, {"alert": number})
        skip(crew, 60), skip(crew, gap_s - 60)
    events = list(crew.store.events.since("ci", 0))
    assert all(crew.store.tasks.get(event.task).state == "done" for event in events)
    assert (outcomes(crew).count("gathered"), slack.showing("set itself off")) == (late, [])


def test_a_monitor_that_alerts_every_second_is_never_taken_for_a_loop(crew, slack):
    crew.configure(triggers={"ci": section()})
    for number in range(150):
        fire(crew, {"alert": number})
        crew.wait(1)
    crew.wait(600)
    assert (set(outcomes(crew)), slack.showing("set itself off")) == ({"task", "gathered"}, [])


def test_an_alert_just_after_the_notice_is_answered_once_another_follows(crew, slack):
    crew.configure(triggers={"ci": section()})
    for number, gap_s in enumerate([3000] * LONGEST_CHAIN + [9000, 3000, 3000]):
        fire(crew, {"alert": number})
        skip(crew, gap_s)
    fire(crew, {"alert": "last"})
    crew.wait(90)
    assert outcomes(crew)[LONGEST_CHAIN:] == ["refused", "gathered", "gathered", "gathered"]
    assert "3 events" in slack.posts[-2].text
