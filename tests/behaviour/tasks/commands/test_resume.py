"""`continue` says what stands in the way of a task that would pause again at once, and offers the remedy."""

import json

import pytest

from tests.crews import question
from tests.designs import create, will_design
from tests.fakes.models import BROKEN
from tests.fakes.web import TOKEN
from tests.simulation import BOTS


@pytest.fixture
def paused(crew, web):
    """A chain whose first step is done, and whose second has failed."""
    crew.configure(limits={"step_attempts": 1})
    crew.model.queue("writer", BROKEN)
    return crew.tell(web, "@researcher @writer the report")


def delete_the_bot(crew):
    crew.configure(bots={"researcher": BOTS["researcher"]})


def lower_the_budget(crew):
    crew.configure(limits={"task_steps": 1})


def lower_the_cap(crew):
    crew.configure(limits={"monthly_tokens": 1})


def move_it_to_a_host(crew):
    crew.configure(bots=BOTS | {"writer": {"host": "laptop", "roles": ["member"]}})


OBSTACLES = [
    (delete_the_bot, "no bot named @writer"),
    (lower_the_budget, "its budget of 1 steps"),
    (lower_the_cap, "monthly_tokens"),
    (move_it_to_a_host, "laptop is not paired"),
]


@pytest.mark.parametrize("way", ["command", "button", "console"])
@pytest.mark.parametrize(("obstruct", "reason"), OBSTACLES)
def test_continue_says_what_stands_in_the_way(crew, web, paused, obstruct, reason, way):
    obstruct(crew)
    if way == "command":
        crew.tell(web, "continue", after=paused)
        told = web.posts[-1].text
    elif way == "button":
        told = crew.request(*web.webhook(web.press(web.posts[-1], f"continue:{paused.task}").body))[1]
    else:
        status, told = crew.request(
            f"/api/v1/tasks/{paused.task}/continue", {"authorization": f"Bearer {TOKEN}"}, b"{}"
        )
        assert (status, json.loads(told)["error"]["code"]) == (409, "cannot_continue")
    crew.settle()
    assert ("cannot go on" in told, reason in told) == (True, True)
    assert (crew.task(paused).state, crew.task(paused).run) == ("paused", 1)
    assert not [post for post in web.posts if "continue" in post.text and "Say" not in post.text]


def test_the_refusal_at_a_budget_has_the_button_that_raises_it(crew, web, paused):
    lower_the_budget(crew)
    crew.tell(web, "continue", after=paused)
    crew.press(web, web.posts[-1], "Raise the budget")
    assert crew.task(paused).state == "done"


def test_a_task_that_a_cap_holds_back_goes_on_by_itself_once_that_is_raised(crew, web, paused):
    lower_the_cap(crew)
    crew.tell(web, "continue", after=paused)
    crew.configure(limits={})
    crew.wait(60)
    assert crew.task(paused).state == "done"


def test_continue_says_that_a_new_bots_name_has_been_taken(crew, web):
    crew.configure(new_bots={"roles": ["member"]})
    will_design(crew.model, create("linter"))
    said = crew.tell(web, "make a linter")
    crew.configure(bots={"linter": {}})
    crew.press(web, question(web, said), "Create")
    crew.tell(web, "continue", after=said)
    assert "cannot go on: another bot has taken the name" in web.posts[-1].text
