import pytest

from tests.crews import BOTS, planned, question, will_plan


@pytest.fixture(autouse=True)
def _five_bots(crew):
    crew.configure(bots=BOTS, limits={"retry_delay_s": 0})


@pytest.fixture
def propose(crew, chat):
    """Asks for a job, and returns the message and its plan's post."""

    def propose(*bots, author="alice", where=None, **fields):
        will_plan(crew.model, planned(*(bots or ("researcher", "writer")), **fields))
        said = crew.tell(chat, "write the spring report", author, **(where or {}))
        return said, question(chat, said)

    return propose


@pytest.fixture
def run(crew, chat, propose):
    """The same, and confirms the plan."""

    def run(*bots, hold=(), **fields):
        said, plan = propose(*bots, **fields)
        crew.press(chat, plan, "Run", hold=hold)
        return said

    return run
