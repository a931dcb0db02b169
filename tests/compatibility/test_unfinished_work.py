"""What a release left under way goes on to its end: in its own stack after an upgrade, and in another after an import.

`recording/scene.py` says how each piece of work came to be.
"""

import pytest

from tests.compatibility.recordings import SWEPT_WITHIN_S
from tests.crews import question
from tests.schedules import runs


@pytest.fixture(autouse=True, params=["upgraded", "imported"])
def _stack(request, release):
    request.getfixturevalue(request.param)


def test_a_paused_chain_continues_from_its_second_step(crew, web, release, earlier):
    said = earlier(release.scene["paused"])
    crew.model.queue("writer", "THE-REPORT")
    crew.tell(web, "continue", after=said)
    assert ("THE-REPORT" in "".join(web.texts(said)), web.statuses(said)[-1]) == (True, "done")
    assert "researcher" not in crew.model.bots
    assert "THE-FINDINGS" in repr(crew.model.last("writer"))


def test_a_step_that_awaits_an_approval_goes_on_from_its_transcript(crew, web, services, release, earlier):
    said = earlier(release.scene["approval"])
    crew.model.queue("operator", "It is closed.")
    crew.press(web, question(web, said), "Approve")
    crew.wait(SWEPT_WITHIN_S)
    assert (services.tracker.closed, web.texts(said)[-1], web.statuses(said)[-1]) == ([7], "It is closed.", "done")
    listing, closing = crew.model.last("operator").outputs
    assert ("THE-LISTING" in listing, "closed 7" in closing) == (True, True)
    assert sum(text.endswith("tracker.close_incident: done") for text in web.texts(said)) == 1


def test_an_unconfirmed_plan_runs_at_the_press_of_its_old_button(crew, web, release, earlier):
    said = earlier(release.scene["plan"])
    crew.press(web, question(web, said), "Run")
    assert (crew.model.bots, web.statuses(said)[-1]) == (["researcher", "writer", "report"], "done")
    assert "DUTY-writer" in repr(crew.model.last("writer"))


def test_a_pending_post_is_sent_once(crew, services):
    crew.wait(SWEPT_WITHIN_S)
    assert [post.text for post in services.slack.posts] == ["THE-UNSENT-ANSWER"]


def test_a_step_whose_signal_was_lost_is_taken_up(crew, web, release, earlier):
    said = earlier(release.scene["interrupted"])
    crew.model.queue("editor", "THE-EDIT")
    crew.wait(SWEPT_WITHIN_S)
    assert (web.texts(said), web.statuses(said)[-1]) == (["THE-EDIT"], "done")


def test_a_schedule_runs_at_its_time(crew, web, release):
    crew.model.queue("writer", "THE-SUMMARY")
    crew.wait(120)
    assert runs(web) == []
    crew.wait(180)
    (announcement,) = runs(web)
    assert release.scene["schedule"]["request"] in announcement.text
    assert [post.text for post in web.posts].count("THE-SUMMARY") == 1


def test_a_reply_sees_its_conversations_history(crew, web, services, release, earlier):
    said = earlier(release.scene["history"])
    crew.tell(web, "@on-openai and then?", after=said)
    assert web.texts(said)[0] == "THE-EARLIER-ANSWER"
    assert all(words in services.models.requests[-1].raw for words in (b"THE-EARLIER-QUESTION", b"THE-EARLIER-ANSWER"))
