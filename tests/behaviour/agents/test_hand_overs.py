"""A specialist passes a request back to the concierge, or on to another bot."""

import pytest

from tests.fakes.models import Refuse, Use, echo
from tests.simulation import BOTS

BACK = Use("pass_request")


def on_to(bot):
    return Use("pass_request", bot=bot)


def test_a_follow_up_goes_back_to_the_concierge_and_on_to_its_bot_and_the_room_sees_who_has_it(crew, platform):
    first = crew.tell(platform, "@writer a poem")
    crew.model.queue("writer", BACK)
    crew.model.queue("concierge", Use("hand_over", bot="researcher"))
    said = crew.tell(platform, "also file an issue", after=first)
    assert sum("has passed" in text for text in platform.texts(said)) == 1
    assert platform.texts(said)[-2:] == [
        "writer has passed this request on to researcher.",
        "researcher answers: also file an issue",
    ]
    assert "\nwriter" not in crew.model.last("concierge").user.split("</bots>")[0]
    crew.tell(platform, "and label it", after=first)
    assert crew.model.bots == ["writer", "writer", "concierge", "researcher", "researcher"]


def test_a_bot_that_it_names_gets_the_request_at_once(crew, slack):
    crew.model.queue("writer", on_to("@Editor"))
    crew.tell(slack, "@writer shorten this")
    assert crew.model.bots == ["writer", "editor"]


@pytest.mark.parametrize("bot", ["auditor", "nobody", "writer", "planner", ""])
def test_the_concierge_stands_in_for_a_bot_that_the_author_may_not_use(crew, slack, bot):
    crew.configure(bots=BOTS | {"auditor": {"people": ["U0BOB"]}})
    crew.model.queue("writer", on_to(bot))
    crew.tell(slack, "@writer audit this")
    assert crew.model.bots == ["writer", "concierge"]


def test_without_a_concierge_the_author_is_told_that_nobody_takes_it(crew, slack):
    crew.configure(slack=slack.config | {"owners": ["U0ALICE"]})
    crew.tell(slack, "bots disable concierge")
    crew.model.queue("writer", BACK)
    assert "cannot pass it on" in slack.texts(crew.tell(slack, "@writer audit this"))[0]


def test_bots_that_keep_passing_it_around_come_to_an_end(crew, slack):
    def reply(call):
        if call.bot == "planner":
            return Use("planned", kind="one_bot", steps=[{"bot": "writer"}])
        if call.bot == "concierge":
            return Use("hand_over", bot="writer")
        return on_to("editor" if call.bot == "writer" else "writer") if "pass_request" in call.tools else echo(call)

    crew.model.reply = reply
    assert slack.texts(crew.tell(slack, "@writer hm"))[-1] == "writer answers: hm"
    assert crew.model.bots == ["writer", "editor", "concierge", "planner", "writer"]


def test_no_more_bots_pass_it_on_than_the_limit_allows(crew, slack):
    crew.configure(limits={"task_hops": 1})
    crew.model.queue("writer", on_to("editor"))
    crew.model.queue("editor", on_to("researcher"))
    assert slack.texts(crew.tell(slack, "@writer hm"))[-1] == "editor answers: hm"


def test_a_chains_step_cannot_pass_the_request_on(crew, slack):
    crew.model.queue("researcher", BACK)
    crew.tell(slack, "@researcher @writer a report")
    assert crew.model.bots == ["researcher", "researcher", "writer", "report"]


def test_a_model_that_refuses_tools_in_any_words_answers_without(crew, slack):
    crew.configure(bots={"writer": {"memory": False}})
    crew.model.reply = lambda call: Refuse(400, "bad request") if call.tools else echo(call)
    assert slack.texts(crew.tell(slack, "@writer hello")) == ["writer answers: hello"]


def test_the_next_bot_gets_what_the_author_answered_to_the_one_before(crew, slack):
    crew.model.queue("writer", Use("ask_person", question="Which repository?"), on_to("editor"))
    said = crew.tell(slack, "@writer file an issue")
    crew.tell(slack, "THE-REPOSITORY", after=said)
    assert "THE-REPOSITORY" in crew.model.last("editor").user
