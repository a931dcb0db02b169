import json
from collections import Counter
from functools import partial

import pytest

from tests.fakes.models import Use
from tests.triggers import arrive, fire, outcomes, section, section_in
from threadcrew.domain.task.effects import Dispatch
from threadcrew.domain.triggers.chains import LONGEST_CHAIN
from threadcrew.domain.triggers.gathering import RAREST_REPORT_S, THREAD_LASTS_S
from threadcrew.features.triggers import operations
from threadcrew.intake.events import erase
from threadcrew.store.writes.triggers import BODIES_LAST_S
from threadcrew.tasks.commits import commit_and_send


@pytest.fixture
def alerts(crew, slack):
    crew.configure(triggers={"ci": section(key="host")})


def answers(chat):
    return [post for post in chat.posts if "writer answers" in post.text]


def storm(crew, count, host=lambda _: "db", seconds=60):
    for number in range(count):
        arrive(crew, {"host": host(number), "alert": f"alert-{number}."})
        crew.clock.now += seconds / count
        if number < 8 or number % 50 == 0:
            crew.settle()
    crew.settle()


@pytest.mark.parametrize(
    ("host", "alone"), [(lambda _: "db", 3), (lambda n: f"db-{n}", 5), (lambda _: None, 5)], ids=["one", "all", "none"]
)
def test_a_thousand_alerts_in_a_minute_give_a_handful_of_calls_and_one_post_that_counts_them(
    crew, slack, alerts, host, alone
):
    storm(crew, 1000, host)
    crew.wait(90)
    assert len(crew.model.calls) == len(answers(slack)) == alone + 1
    assert len(slack.showing("1,000 events")) == 1
    events = list(crew.store.events.since("ci", 0))
    assert Counter(event.outcome for event in events) == {"task": alone, "gathered": 1000 - alone}
    assert all(crew.store.tasks.get(task).state == "done" for task in {event.task for event in events})
    audited = [each.reason.split()[0] for each in crew.store.audit.between() if each.event.startswith("event_")]
    assert sorted(audited) == [event.id for event in events]
    told = crew.model.last("writer").user
    assert all(words in told for words in (f"alert-{alone}.", "alert-999.", f"not shown the other {995 - alone}"))
    assert list(crew.store.events.due("ci")) == []


def test_a_lone_event_is_answered_at_once_during_another_keys_storm_and_just_after_it(crew, slack, alerts):
    storm(crew, 20, seconds=5)
    assert fire(crew, {"host": "web"}).outcome == "task"
    crew.wait(61, sweeper=False)
    assert fire(crew, {"host": "db"}).outcome == "task"
    assert len(slack.showing("20 events")) == 1


def test_a_storm_that_goes_on_is_reported_ever_more_rarely(crew, slack, alerts):
    for number in range(100):
        arrive(crew, {"alert": number})
        crew.wait(10)
    crew.wait(90)
    assert len(crew.model.calls) == 5 + 4
    assert set(outcomes(crew)) == {"task", "gathered"}


@pytest.mark.parametrize(("end", "reason"), [(operations.pause, "paused"), (operations.delete, "deleted")])
def test_a_storm_whose_trigger_has_ended_is_refused_event_by_event(crew, slack, alerts, end, reason):
    storm(crew, 60, seconds=5)
    commit_and_send(crew.deployment, lambda transaction: end(transaction, crew.store.triggers.get("ci"), None))
    crew.wait(90)
    ends = Counter((event.outcome, event.reason) for event in crew.store.events.since("ci", 0))
    assert ends == {("task", ""): 3, ("refused", f"reason.trigger_{reason}"): 57}
    assert list(crew.store.events.due("ci")) == []


def test_a_single_held_event_that_is_erased_gets_no_task(crew, slack, alerts):
    storm(crew, 4, seconds=4)
    held = next(crew.store.events.latest("ci"))
    commit_and_send(crew.deployment, lambda transaction: erase(transaction, "ci", held.id))
    crew.wait(90)
    assert outcomes(crew) == ["task"] * 3 + ["refused"]


def test_events_with_the_same_key_go_under_its_first_answer(crew, platform):
    crew.configure(triggers={"ci": section_in(crew, platform, key="host")})
    for number, host in enumerate(["db", "web", "db", "db"]):
        fire(crew, {"host": host, "alert": number})
    first, other, *later = answers(platform)
    assert not first.place.thread
    assert other.place == first.place
    if platform.name == "telegram":
        replies = [post.fields.get("reply_parameters") for post in platform.showing("for the trigger")]
        assert [each and str(json.loads(each)["message_id"]) for each in replies] == [None, None, first.id, first.id]
    else:
        assert [post.place.thread for post in later] == [first.id] * 2
    assert "writer answers" in crew.model.last("writer").user


def test_an_event_waits_for_its_keys_first_answer_and_holds_up_no_other_key(crew, slack, alerts):
    for number, host in enumerate(["db", "db", "web"]):
        fire(crew, {"host": host, "alert": number}, hold=Dispatch)
    assert outcomes(crew) == ["task", "due", "task"]
    crew.settle()
    first, *others = answers(slack)
    assert Counter(post.place.thread for post in others) == {None: 1, first.id: 1}


def test_an_event_whose_keys_first_task_posts_nothing_is_answered_in_the_room_at_once(crew, slack, alerts):
    crew.model.queue("writer", "NO_POST")
    for number in range(3):
        fire(crew, {"host": "db", "alert": number}, hold=Dispatch)
    crew.settle()
    first, _ = answers(slack)
    assert [post.place.thread for post in answers(slack)] == [None, first.id]


def test_a_storm_is_counted_even_if_its_bot_has_nothing_to_say(crew, slack, alerts):
    crew.model.reply = "NO_POST"
    storm(crew, 20, lambda _: None, seconds=5)
    crew.wait(90)
    assert "20 events" in slack.posts[0].text


def test_a_key_that_has_been_quiet_for_a_day_is_answered_in_the_room_again(crew, slack, alerts):
    for seconds in (THREAD_LASTS_S, 0, 0):
        fire(crew, {"host": "db"}, f"d-{crew.clock()}")
        crew.clock.now += seconds
    _, second, _ = answers(slack)
    assert [post.place.thread for post in answers(slack)] == [None, None, second.id]


@pytest.mark.parametrize(("names", "effects", "takes_s"), [("a", 1, 0), ("a", 3, 0), ("a", 1, 90), ("ab", 1, 5)])
def test_triggers_that_feed_each_other_come_to_rest_and_say_so(crew, slack, names, effects, takes_s):
    crew.configure(triggers={name: section() for name in names})
    fire(crew, "start", name="a")
    caused = 0
    while not slack.showing("set itself off"):
        assert caused < 30
        for _ in crew.model.calls[caused:]:
            caused += 1
            crew.clock.now += takes_s
            for effect in range(effects):
                fire(crew, f"effect {effect} of {caused}", name=names[caused % len(names)])
        crew.wait(10)
    crew.wait(600)
    assert LONGEST_CHAIN <= len(crew.model.calls) == caused
    assert all("due" not in outcomes(crew, name) for name in names)
    assert fire(crew, "news", name="a").outcome == "task"


def test_a_chain_through_tool_calls_ends_though_each_effect_takes_minutes(crew, slack, alerts):
    for number in range(LONGEST_CHAIN + 1):
        crew.model.queue("writer", Use("read_history"), "Deployed.")
        fire(crew, {"deployment": number})
        crew.wait(480)
    crew.wait(7 * 480)
    assert outcomes(crew) == ["task"] * LONGEST_CHAIN + ["refused"]
    assert len(slack.showing("set itself off")) == 1


def test_events_that_are_taken_for_a_loop_are_counted_and_quoted_in_one_post_without_a_model(crew, slack, alerts):
    for number in range(LONGEST_CHAIN):
        fire(crew, {"alert": number})
        crew.wait(70)
    token = f"whsec_{'0a' * 24}"
    for number in range(7):
        fire(crew, {"alert": f"disk-{number} is full", "host": "db", "trace": f"{token} {'x' * 5_000}"})
    crew.wait(720)
    (post,) = slack.showing("set itself off")
    assert all(words in post.text for words in ("unanswered: 7", "disk-0 is full", "disk-6 is full"))
    assert token not in post.text
    assert (len(post.text) < 2_000, len(crew.model.calls)) == (True, LONGEST_CHAIN)


def test_a_steady_stream_of_events_is_not_taken_for_a_loop(crew, slack, alerts):
    for number in range(LONGEST_CHAIN + 6):
        fire(crew, {"alert": number})
        crew.wait(100)
    assert set(outcomes(crew)) == {"task", "gathered"}
    assert all(crew.store.tasks.get(event.task).state == "done" for event in crew.store.events.since("ci", 0))


def test_a_keys_second_event_is_shown_the_answer_that_heads_its_thread(crew, platform):
    crew.configure(triggers={"ci": section_in(crew, platform, key="host")})
    crew.model.queue("writer", "The disk is full.")
    for alert in ("first", "second"):
        fire(crew, {"host": "db", "alert": alert})
    shown = crew.model.last("writer").user
    assert 0 <= shown.find("The disk is full.") < shown.find('"second"')


@pytest.mark.parametrize("waits_s", [0, 90], ids=["held", "answered"])
def test_an_erased_events_key_leaves_its_storms_counts_with_the_last_event_that_has_it(crew, slack, alerts, waits_s):
    storm(crew, 20, lambda number: "PRIVATE" if number in (12, 13) else f"db-{number}", seconds=5)
    crew.wait(waits_s)
    for event in [each for each in crew.store.events.since("ci", 0) if each.key == "PRIVATE"]:
        assert any(b"PRIVATE" in row.body for row in crew.table.rows.values() if b"db-14" in row.body)
        commit_and_send(crew.deployment, partial(erase, trigger="ci", id_=event.id))
    crew.wait(90)
    assert [key for key, row in crew.table.rows.items() if b"PRIVATE" in row.body] == []
    assert len(slack.showing("20 events")) == 1


def test_an_event_that_is_erased_after_its_body_has_expired_leaves_its_storms_request(crew, slack, alerts):
    storm(crew, 20, seconds=5)
    crew.wait(90)
    latest = next(crew.store.events.latest("ci"))
    crew.clock.now += BODIES_LAST_S
    commit_and_send(crew.deployment, lambda each: each.also(lambda batch: batch.delete_event_body("ci", latest.id)))
    commit_and_send(crew.deployment, partial(erase, trigger="ci", id_=latest.id))
    assert [key for key, row in crew.table.rows.items() if b"alert-19." in row.body] == []


@pytest.mark.parametrize("name", ["slack", "discord"])
def test_a_deleted_answer_that_heads_a_thread_is_erased_from_the_room_and_from_later_events(request, crew, name):
    chat = request.getfixturevalue(name)
    crew.configure(triggers={"ci": section_in(crew, chat, key="host")})
    crew.model.queue("writer", "THE-DIAGNOSIS")
    for number in range(2):
        fire(crew, {"host": "db", "alert": number})
    crew.deliver(chat, chat.delete(*chat.showing("THE-DIAGNOSIS")))
    crew.wait(300)
    assert [key for key, row in crew.table.rows.items() if b"THE-DIAGNOSIS" in row.body] == []


def test_a_storm_that_has_gathered_for_ten_minutes_outlasts_a_failed_look_up(crew, slack, alerts):
    storm(crew, 20)
    crew.clock.now += RAREST_REPORT_S
    slack.fail("member", "500")
    crew.wait(180)
    assert slack.showing("could not tell who you are") == []
    assert {crew.store.tasks.get(event.task).state for event in crew.store.events.since("ci", 0)} == {"done"}
