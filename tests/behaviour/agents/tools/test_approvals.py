"""The approval of a reply's calls: one post for all of them, how long it waits, and the receipt that it becomes."""

import pytest

from tests.crews import question
from tests.fakes.models import Use
from threadcrew.domain.task import approvals
from threadcrew.tasks.commits import transition


def close(number=7, **more):
    return Use("tracker__close_incident", number=number, **more)


@pytest.fixture
def chat(slack):
    return slack


@pytest.fixture
def ask(crew, chat, grant):
    """Returns the message, and the post that asks for an approval, if there is one."""
    crew.configure(limits={"retry_delay_s": 0})
    grant("tracker", "fetch")

    def ask(*replies):
        crew.model.queue("researcher", *replies)
        said = crew.tell(chat, "@researcher tidy up")
        return said, question(chat, said)

    return ask


def test_a_change_withdraws_the_call_and_is_no_denial(crew, chat, tracker, ask):
    said, post = ask(close(7), close(8), "Closed.")
    transition(crew.deployment, crew.task(said).id, lambda task, at: approvals.supersede(task, task.author, at.now))
    crew.settle()
    assert ("Alice asked for a change" in post.text, post.buttons, tracker.closed) == (True, {}, [])
    assert "replied with a change" in crew.model.last("researcher").outputs[0]
    crew.press(chat, question(chat, said), "Approve")
    assert (tracker.closed, chat.texts(said)[-1]) == ([8], "Closed.")
