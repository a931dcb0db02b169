"""Deleting one post of a storm erases its copies, and leaves a request that has none."""

import pytest

from tests.behaviour.features.triggers.test_messages import APPS, hear, on_messages
from tests.triggers import outcomes
from threadcrew.tasks.commits import commit

ALONE, GATHERED = 5, 8
FIRST, HIDDEN, LATEST = ALONE, ALONE + GATHERED - 2, ALONE + GATHERED - 1
PREAMBLE = "This is an automatic message from the monitor. " * 6


def storm_of_posts(crew, slack, waits_s, key=""):
    """All the posts begin with the same words, as a monitor's do."""
    crew.configure(triggers={"ci": on_messages(slack, {"from": [APPS["slack"]]}, key=key)})
    posts = [slack.app_says(f"{PREAMBLE}alert-{number}.") for number in range(ALONE + GATHERED)]
    hear(crew, slack, *posts)
    crew.wait(waits_s)
    return posts


def rows_with(crew, number):
    return [key for key, row in crew.table.rows.items() if f"alert-{number}.".encode() in row.body]


def delete(crew, slack, post):
    hear(crew, slack, slack.delete(post))
    crew.wait(300)


def request_of_storm(crew):
    task = next(crew.store.events.latest("ci")).task
    return crew.store.tasks.envelopes([task])[task].message


@pytest.mark.parametrize("waits_s", [0, 90], ids=["held", "answered"])
@pytest.mark.parametrize("key", ["", "text"], ids=["no key", "key"])
@pytest.mark.parametrize("number", [FIRST, HIDDEN, LATEST], ids=["first", "hidden", "latest"])
def test_a_deleted_post_of_a_storm_leaves_no_copy(crew, slack, number, key, waits_s):
    posts = storm_of_posts(crew, slack, waits_s, key and "reverse(text)")
    copies = (f"alert-{number}.".encode(), f"alert-{number}."[::-1].encode())
    assert any(copies[bool(key)] in row.body for row in crew.table.rows.values())
    delete(crew, slack, posts[number])
    assert [name for name, row in crew.table.rows.items() if any(each in row.body for each in copies)] == []
    assert outcomes(crew) == ["task"] * ALONE + ["gathered"] * GATHERED


def test_a_deleted_post_that_the_bot_was_not_shown_leaves_the_request_whole(crew, slack):
    posts = storm_of_posts(crew, slack, 90)
    before = request_of_storm(crew)
    delete(crew, slack, posts[HIDDEN])
    assert (request_of_storm(crew), f"alert-{LATEST}." in before.quote.text) == (before, True)


def test_a_post_is_erased_from_the_request_though_its_events_body_is_already_gone(crew, slack):
    posts = storm_of_posts(crew, slack, 90)
    latest = next(crew.store.events.latest("ci"))
    commit(crew.deployment, lambda each: each.also(lambda batch: batch.delete_event_body("ci", latest.id)))
    assert rows_with(crew, LATEST)
    delete(crew, slack, posts[LATEST])
    assert rows_with(crew, LATEST) == []
