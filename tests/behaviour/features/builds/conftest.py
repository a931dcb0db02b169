import pytest

from tests.builds import contracted, will_contract, will_propose
from tests.crews import question
from tests.fakes.host import FakeHost
from tests.fakes.models import REPORT, Use
from threadcrew.domain.builds.contracts import Abilities


@pytest.fixture
def chat(slack):
    return slack


@pytest.fixture
def host(crew, chat):
    crew.configure(builds={"hosts": ["laptop"], "roles": ["member"]}, limits={"retry_delay_s": 0})
    host = FakeHost(crew, bots=(), builds=Abilities("bubblewrap", browser=True, programs=("python3",), is_strict=True))
    host.pair()
    host.connect()
    return host


@pytest.fixture
def report(crew, chat):
    """Has a proposal written, and returns the request and the report's post."""

    def report(result="THE-RESULT", author="alice", fields=None, **where):
        will_propose(crew.model, **fields or {})
        crew.model.queue("report", Use("final_report", **REPORT | {"result": result}))
        said = crew.tell(chat, "have the crew discuss a todo app, then build it", author, **where)
        crew.press(chat, question(chat, said), "Run", author)
        return said, chat.showing(result[:20])[-1]

    return report


@pytest.fixture
def ask(crew, chat):
    """Asks for a build, and returns the message and the post that asks for a word on it."""

    def ask(after, *replies, words="go ahead and build this", author="alice", **where):
        will_contract(crew.model, *replies)
        known = list(chat.posts)
        said = crew.tell(chat, words, author, after=after, **where)
        return said, next((post for post in chat.posts if post.buttons and not any(post is old for old in known)), None)

    return ask


@pytest.fixture
def build(crew, chat, host, report, ask):
    """Returns the build's message, once its host has the first round."""

    def build(*terms, author="alice", **changes):
        said, post = ask(report(author=author)[0], contracted(*terms, **changes), author=author)
        crew.press(chat, post, "Build", author)
        return said

    return build
