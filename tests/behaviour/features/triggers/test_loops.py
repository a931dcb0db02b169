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


def notices(slack):
    return slack.showing("The trigger `")


def answer_every_post(crew, slack, send, delays, most=LONGEST_CHAIN + 2):
    """Sends an event after each answer and each notice of ours, until we have long been silent."""
    send(0)
    heard, silent_s, step_s, delay = 0, 0, max(60, *delays), cycle(delays)
    while silent_s < 12 * step_s:
        if heard < len(slack.showing("writer answers") + notices(slack)):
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


@pytest.mark.parametrize("pace_s", [1, 50, 300, 3000, 3 * HOUR])
@pytest.mark.parametrize("room", ["slack:C0GENERAL", "slack:C0OTHER"])
def test_two_triggers_that_hear_only_each_other_end_with_at_most_a_notice_each(crew, slack, pace_s, room):
    """In two rooms they share no state, so they stand for two stacks as well."""
    crew.tell(slack, "status", room="C0OTHER")
    crew.configure(triggers={"a": section(), "b": section(room=room)})
    answer_every_post(crew, slack, lambda n: fire(crew, f"re {n}", name="ab"[n % 2]), [pace_s], 2 * LONGEST_CHAIN + 2)
    assert 1 <= len(slack.showing("set itself off")) == len(notices(slack)) <= 2
    assert "due" not in outcomes(crew, "a") + outcomes(crew, "b")


def test_a_loop_of_uneven_pace_ends_later(crew, slack):
    crew.configure(triggers={"ci": section()})
    answer_every_post(crew, slack, lambda n: fire(crew, f"re {n}"), [30, 3000, 400], LONGEST_UNLIKELY_CHAIN + 1)
    assert outcomes(crew) == ["task"] * LONGEST_UNLIKELY_CHAIN + ["refused"] * 2
    assert len(slack.showing("set itself off")) == 1


@pytest.mark.parametrize(
    ("gaps", "late"), [([300], 4), ([3000], 3), ([3 * HOUR], 3), ([200, HOUR, 900], 0), ([24 * HOUR], 0)]
)
def test_a_slow_monitor_has_every_alert_answered_and_is_tested_at_most_once(crew, slack, gaps, late):
    crew.configure(triggers={"ci": section()})
    for number, gap_s in zip(range(2 * LONGEST_CHAIN + 4), cycle(gaps), strict=False):
        fire(crew, {"alert": number})
        skip(crew, 60), skip(crew, 120), skip(crew, gap_s - 180)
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


@pytest.mark.parametrize("pace_s", [70, 3000, 3 * HOUR])
def test_each_held_alert_is_shown_within_minutes_in_one_notice(crew, slack, pace_s):
    crew.configure(triggers={"ci": section()})
    for number in range(LONGEST_CHAIN):
        fire(crew, {"alert": number})
        skip(crew, pace_s)
    for alert in ("disk is full", "db is down"):
        fire(crew, {"alert": alert})
        crew.wait(180 if alert == "disk is full" else 80)
        (notice,) = notices(slack)
        assert alert in notice.text
    skip(crew, 12 * HOUR)
    (notice,) = notices(slack)
    assert all(words in notice.text for words in ("unanswered: 2", "disk is full", "db is down"))


def test_an_apps_held_posts_get_no_notice_while_more_come(crew, slack):
    crew.configure(triggers={"ci": on_messages(slack, {"from": [APPS["slack"]]})})
    for number in range(LONGEST_CHAIN + 2):
        hear(crew, slack, slack.app_says(f"alert {number}"))
        skip(crew, 180), skip(crew, 3000)
    assert (outcomes(crew)[LONGEST_CHAIN:], notices(slack)) == (["gathered"] * 2, [])


def test_a_later_loop_gets_a_notice_of_its_own(crew, slack):
    crew.configure(triggers={"ci": section()})
    for number in range(2 * (LONGEST_CHAIN + 1)):
        fire(crew, {"alert": number})
        skip(crew, 70)
        crew.wait(900 if number % (LONGEST_CHAIN + 1) == LONGEST_CHAIN else 0)
    assert len(slack.showing("set itself off")) == 2


@pytest.mark.parametrize(("pace_s", "ahead"), [(60, 1), (60, 9), (3000, 5)])
def test_two_triggers_that_answer_one_app_out_of_step_come_to_rest(crew, slack, pace_s, ahead):
    """The app posts once after each interval in which we have. Trigger `b` ignores its first few posts."""
    of_app = {"from": [APPS["slack"]]}
    crew.configure(
        triggers={"a": on_messages(slack, of_app), "b": on_messages(slack, of_app, when="contains(text, 'again')")}
    )
    heard = -1
    for number in range(4 * LONGEST_CHAIN):
        if heard < (heard := len(slack.showing("writer answers") + notices(slack))):
            last = number
            hear(crew, slack, slack.app_says(f"{'re' if number < ahead else 'again'} {number}"))
        skip(crew, min(pace_s, 180)), skip(crew, max(0, pace_s - 180))
    assert last < 3 * LONGEST_CHAIN
    assert "due" not in outcomes(crew, "a") + outcomes(crew, "b")


@pytest.mark.parametrize("pace_s", [60, 3000])
def test_two_triggers_that_answer_one_monitor_out_of_step_answer_every_alert(crew, slack, pace_s):
    crew.configure(triggers={"a": section(), "b": section()})
    for number in range(2 * LONGEST_CHAIN + 6 if pace_s > 60 else 16):
        for name in "ab" if number >= 5 else "a":
            fire(crew, {"alert": number}, name=name)
        skip(crew, min(pace_s, 180)), skip(crew, max(0, pace_s - 180))
    assert set(outcomes(crew, "a") + outcomes(crew, "b")) == {"task", "gathered"}


def test_a_loop_does_not_hold_up_another_triggers_alert(crew, slack):
    crew.configure(triggers={"ci": section(), "other": section()})
    for number in range(LONGEST_CHAIN + 1):
        fire(crew, {"alert": number})
        skip(crew, 70)
    assert (outcomes(crew)[-1], fire(crew, "news", name="other").outcome) == ("due", "task")
