import pytest

from tests.crews import question
from tests.designs import create, will_design


@pytest.fixture(autouse=True)
def _members_may_create(crew):
    crew.configure(new_bots={"roles": ["member"]}, limits={"retry_delay_s": 0})


@pytest.fixture
def ask(crew, slack):
    """Has the designer say these, and returns the message and the post that asks for a word on it."""

    def ask(*replies, author="alice", chat=slack, **where):
        will_design(crew.model, *replies)
        said = crew.tell(chat, "THE-WISH", author, **where)
        return said, question(chat, said)

    return ask


@pytest.fixture
def make(crew, slack, ask):
    """Asks for bots, and confirms their designs."""

    def make(*designs, author="alice", hold=(), **where):
        said, post = ask(create(*designs), author=author, **where)
        crew.press(slack, post, "Create", author, hold=hold)
        return said

    return make


@pytest.fixture
def names(crew):
    """Of the bots that are not from the configuration."""
    return lambda: [card.name for card in crew.store.bots.cards() if card.origin]
