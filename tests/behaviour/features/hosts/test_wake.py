"""A host that is away, and one that can be woken."""

import pytest

from threadcrew.domain.task.effects import WakeHost

WEBHOOK = {"laptop": {"wake": "webhook", "url": "https://wake.invalid", "secret": "s3cret"}}


@pytest.fixture
def asleep(configure, away):
    configure(hosts=WEBHOOK)
    return away


def actions(crew):
    return [action for _, action in crew.switched]


def test_the_thread_is_told_at_once_and_the_wake_buffer_gets_only_a_reference(crew, platform, away):
    said = crew.tell(platform, "@coder work", hold=WakeHost)
    assert platform.texts(said) == [
        "coder runs on laptop, which is offline. This request waits for it for up to 10 min."
    ]
    task = crew.task(said)
    assert crew.signals == [WakeHost("laptop", task.id, task.attempts)]


def test_a_host_that_only_seems_present_is_found_out_in_seconds(crew, slack, host):
    host.vanish()
    said = crew.tell(slack, "@coder work")
    crew.wait(11)
    assert "which is offline" in slack.texts(said)[0]


def test_a_host_that_connects_within_the_window_gets_its_work_once_and_in_order(crew, slack, away):
    for word in ("ONE", "TWO", "THREE"):
        crew.tell(slack, f"@coder {word}")
        crew.wait(150)
    away.connect()
    for _ in range(3):
        away.finish(away.held[0].work.request.split()[-2])
    crew.wait(2000)
    assert [post.text for post in slack.posts if post.text.isupper()] == ["ONE", "TWO", "THREE"]
    assert len(away.taken) == 3


@pytest.mark.parametrize("queue_is_lost", [False, True])
def test_after_the_window_the_task_pauses_and_continue_sends_it_again(crew, slack, away, queue_is_lost):
    said = crew.tell(slack, "@coder work")
    if queue_is_lost:
        crew.lose_everything_but_the_table()
    crew.wait(590)
    assert not slack.showing("is paused")
    crew.wait(80)
    assert "did not connect in time. This step has not run" in slack.texts(said)[-1]
    away.connect()
    assert not away.taken

    crew.tell(slack, "continue", after=said)
    away.finish()
    assert slack.texts(said)[-1] == "THE-ANSWER"


def test_work_past_its_window_is_not_handed_out_before_the_sweeper_has_come(crew, slack, away):
    said = crew.tell(slack, "@coder work")
    crew.lose_everything_but_the_table()
    crew.clock.now += 3600
    away.connect()
    assert (away.taken, "did not connect in time" in slack.texts(said)[-1]) == ([], True)


def test_stopped_work_is_not_handed_out(crew, slack, away):
    said = crew.tell(slack, "@coder work")
    crew.tell(slack, "status", after=said)
    assert "waiting for its host" in slack.texts(said)[-1]
    crew.tell(slack, "stop", after=said)
    away.connect()
    assert not away.taken


def test_work_for_a_host_that_is_away_counts_against_the_limits(crew, slack, configure, away):
    configure(limits={"waiting_per_author": 2})
    *_, third = (crew.tell(slack, "@coder work") for _ in range(3))
    assert slack.statuses(third)[-1] == "failed"


def test_a_sleeping_host_is_woken_once_however_many_wait(crew, slack, asleep):
    said = [crew.tell(slack, "@coder work") for _ in range(5)]
    crew.wait(200)
    assert crew.switched == [("laptop", "wake")]
    assert "is being woken" in slack.texts(said[-1])[0]


def test_a_wake_action_that_fails_is_tried_again(crew, slack, asleep, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(crew, "switch", lambda *_: 1 / 0)
        crew.tell(slack, "@coder work")
    crew.wait(100)
    assert actions(crew) == ["wake"]


def test_it_is_put_to_sleep_after_fifteen_idle_minutes_and_woken_by_the_next_request(crew, slack, asleep):
    crew.tell(slack, "@coder work")
    asleep.connect()
    asleep.finish()
    crew.wait(500)
    asleep.connect()  # reconnecting is no work
    crew.wait(395)
    assert actions(crew) == ["wake"]
    crew.wait(70)
    assert actions(crew) == ["wake", "sleep"]

    crew.tell(slack, "@coder more")
    assert not asleep.held  # it may go down at any moment
    asleep.vanish()
    crew.wait(130)
    assert actions(crew) == ["wake", "sleep", "wake"]
    asleep.connect()
    assert asleep.held


@pytest.mark.parametrize("asking", [False, True])
def test_it_is_never_put_to_sleep_during_a_step_or_an_approval(crew, slack, configure, asleep, asking):
    configure(limits={"approval_s": 5000})
    crew.tell(slack, "@coder work")
    asleep.connect()
    if asking:
        asleep.ask()
    crew.wait(4000)
    assert actions(crew) == ["wake"]


def test_a_host_that_was_woken_and_never_came_is_put_to_sleep_again(crew, slack, asleep):
    crew.tell(slack, "@coder work")
    crew.wait(4000)
    assert actions(crew) == ["wake", "sleep"]


def test_a_host_that_went_down_by_itself_is_woken_again(crew, slack, asleep):
    crew.tell(slack, "@coder work")
    asleep.connect()
    asleep.finish()
    asleep.disconnect()
    crew.wait(60)
    crew.tell(slack, "@coder more")
    assert actions(crew) == ["wake", "wake"]


def test_a_host_without_a_wake_action_is_left_alone(crew, slack, host):
    crew.tell(slack, "@coder work")
    host.finish()
    crew.wait(4000)
    assert (crew.switched, host.is_connected) == ([], True)


def test_a_reference_that_never_reached_the_wake_buffer_is_sent_again(crew, slack, asleep):
    crew.tell(slack, "@coder work", hold=WakeHost)
    crew.signals.clear()
    crew.wait(100)
    assert actions(crew) == ["wake"]


def test_a_host_that_is_removed_while_awake_is_still_put_to_sleep(crew, slack, asleep):
    crew.tell(slack, "@coder work")
    asleep.connect()
    crew.hosts.remove("laptop")
    crew.wait(1000)
    assert actions(crew) == ["wake", "sleep"]


def test_lines_that_wait_together_for_a_host_are_one_request(crew, slack, away, configure):
    configure(limits={})
    first = crew.tell(slack, "@coder line 0")
    for number in range(1, 5):
        crew.tell(slack, f"@coder line {number}", after=first)
    assert len(slack.texts(first)) == 1
    away.connect()
    (step,) = away.held
    assert "line 0\nline 1\nline 2\nline 3\nline 4" in step.work.request


@pytest.fixture
def resting(crew, slack, asleep):
    """Has been told to sleep within the last ten seconds."""
    crew.tell(slack, "@coder work")
    asleep.connect()
    asleep.finish()
    while "sleep" not in actions(crew):
        crew.wait(10)
    return asleep


def test_one_post_says_what_is_true_of_a_host_that_was_just_put_to_sleep(crew, slack, resting):
    said = crew.tell(slack, "@coder more")
    resting.connect()  # the same run of its program, so the machine has yet to go down
    assert ["has just been put to sleep" in text for text in slack.texts(said)] == [True]
    assert (resting.held, actions(crew)) == ([], ["wake", "sleep"])
    resting.vanish()
    while actions(crew)[-1] == "sleep":
        assert "is being woken" not in slack.texts(said)[0]
        crew.wait(10)
    assert ["is being woken" in text for text in slack.texts(said)] == [True]
    resting.connect()
    assert slack.texts(said) == ["coder had to wait for laptop."]


def test_a_host_that_has_started_again_since_it_was_put_to_sleep_gets_its_work_at_once(crew, slack, resting):
    resting.disconnect()
    said = crew.tell(slack, "@coder more")
    resting.process = "second"
    resting.connect()
    resting.finish()
    assert slack.texts(said) == ["coder had to wait for laptop.", "THE-ANSWER"]


def test_the_thread_is_told_while_waking_fails(crew, slack, asleep, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(crew, "switch", lambda *_: 1 / 0)
        said = crew.tell(slack, "@coder work")
        crew.wait(100)
        assert ["Waking it has failed" in text for text in slack.texts(said)] == [True]
    crew.wait(40)
    assert ["is being woken" in text for text in slack.texts(said)] == [True]


def test_a_stopped_request_no_longer_says_that_it_waits(crew, slack, away):
    said = crew.tell(slack, "@coder work")
    crew.tell(slack, "stop", after=said)
    assert slack.texts(said)[0] == "coder had to wait for laptop."
