"""Whoever a request for later is written to, nothing of it runs now. It is Friday 2027-01-15, at 08:00 UTC."""

import pytest

from tests.behaviour.features.federation.calls.parties import OPEN, kinds
from tests.behaviour.features.federation.conftest import acme, crew, globex, network  # noqa: F401
from tests.crews import BOTS, question
from tests.fakes.host import FakeHost
from tests.fakes.models import Use
from tests.schedules import REQUEST, at, scheduled

LATER, NOW = Use("timing", is_for_later=True), Use("timing", is_for_later=False)
WEEKLY, ONCE = scheduled("0 9 * * 1"), scheduled("", at="2027-01-18T09:00")


class Team:
    """`writer` runs in the model function, `coder` on a host, and `scout.globex` at a peer."""

    def __init__(self, network, chat):  # noqa: F811
        self.network, self.chat, self.crew, self.peer = network, chat, network.crews["acme"], network.crews["globex"]
        self.peer.configure(bots={"scout": {"card": "Looks around.", "outside": OPEN}})
        network.wait(60)
        self.crew.configure(bots=BOTS | {"coder": {"host": "laptop", "roles": ["member"]}})
        self.tell("bots add scout.globex", "olivia")
        self.host = FakeHost(self.crew)
        self.host.pair()
        self.host.connect()
        network.requests.clear()

    def save(self, first, place):
        steps = [{"bot": bot, "duty": "Do it."} for bot in (first, "editor")]
        self.crew.configure(crews={"weekly": {"goal": "A report", "steps": steps, "room": place == "room"}})

    def tell(self, *words, **details):
        said = self.crew.tell(self.chat, *words, **details)
        self.network.settle()
        return said

    @property
    def begun(self):
        """The bots that have been given work."""
        ours = [call.bot for call in self.crew.model.calls if call.bot in BOTS]
        return {*ours, *("coder" for _ in self.host.held), *("scout.globex" for _ in self.peer.model.calls)}

    @property
    def asked(self):
        """How often a model was asked only whether a request is for later."""
        return sum("timing" in call.tools for call in self.crew.model.calls)

    def confirms_and_runs(self, said, names, first):
        task = self.crew.task(said)
        assert (self.begun, kinds(self.network, "acme"), task.workplace) == (set(), [], None)
        self.crew.press(self.chat, question(self.chat, said), "Schedule")
        assert (self.crew.store.schedules.get(task.id).timetable.bots, self.crew.unfinished()) == (names, [])
        assert (self.begun, self.chat.showing("steps finished")) == (set(), [])
        self.host.disconnect()
        self.crew.clock.now = at("2027-01-18 08:57Z")
        self.network.wait(170)  # the peers' directory has lapsed meanwhile, and is fetched again
        self.host.connect()
        self.network.wait(20)
        assert (first in self.begun, self.asked) == (True, 1)


@pytest.fixture
def team(network, slack):  # noqa: F811
    return Team(network, slack)


@pytest.mark.parametrize(
    ("names", "words", "draft"),
    [
        (("coder",), "every Monday, summarise the open incidents", WEEKLY),
        (("coder",), "下周一总结未解决的事故", ONCE),
        (("scout.globex",), "on Monday, summarise the open incidents", ONCE),
        (("scout.globex", "writer"), "每周一总结未解决的事故", WEEKLY),
        (("coder", "scout.globex"), "summarise the open incidents every Monday", WEEKLY),
    ],
)
def test_bots_on_a_host_or_at_a_peer_get_the_runs_and_not_the_request(team, names, words, draft):
    team.crew.model.queue("concierge", LATER, draft)
    said = team.tell(" ".join([*(f"@{name}" for name in names), words]))
    team.confirms_and_runs(said, names, names[0])


@pytest.mark.parametrize(
    ("first", "place", "words"),
    [
        ("coder", "here", "every Monday, report"),
        ("scout.globex", "here", "每周一写报告"),
        ("writer", "room", "每周一写报告"),
        ("coder", "room", "every Monday, report"),
        ("scout.globex", "room", "every Monday, report"),
    ],
)
def test_a_saved_crew_neither_starts_nor_opens_its_room(team, first, place, words):
    team.save(first, place)
    team.crew.model.queue("concierge", LATER, WEEKLY)
    team.confirms_and_runs(team.tell(f"@weekly {words}"), ("weekly",), first)


def test_a_host_that_is_away_is_not_waited_for(team):
    team.host.disconnect()
    team.crew.model.queue("concierge", LATER, WEEKLY)
    said = team.tell("@coder every Monday, summarise the open incidents")
    assert [REQUEST in text for text in team.chat.texts(said)] == [True]


def test_a_time_that_follows_while_the_host_is_away_makes_the_request_a_schedule(team):
    team.host.disconnect()
    said = team.tell("@coder summarise the open incidents")
    team.crew.model.queue("concierge", LATER, WEEKLY)
    team.tell("@coder every Monday", after=said)
    team.host.connect()
    team.confirms_and_runs(said, ("coder",), "coder")


@pytest.mark.parametrize("first", ["writer", "coder", "scout.globex"])
@pytest.mark.parametrize("name", ["{}", "weekly"])
def test_a_plain_request_costs_no_further_model_call(team, first, name):
    team.save(first, "room")
    said = team.tell(f"@{name.format(first)} summarise last Friday's incidents")
    assert (first in team.begun, team.asked, bool(team.crew.task(said).workplace)) == (True, 0, name == "weekly")


def test_a_bot_in_the_model_function_judges_a_time_in_the_call_that_answers(team):
    team.tell("@writer what happened on Friday?")
    assert (team.crew.model.bots, "schedule" in team.crew.model.calls[0].tools) == (["writer"], True)


@pytest.mark.parametrize(("name", "first"), [("coder", "coder"), ("scout.globex",) * 2, ("weekly", "writer")])
def test_a_request_that_only_speaks_of_a_time_runs_at_once(team, name, first):
    team.save(first, "room")
    team.crew.model.queue("concierge", NOW)
    said = team.tell(f"@{name} why does the backup fail every Monday?")
    assert (first in team.begun, team.asked, bool(team.crew.task(said).workplace)) == (True, 1, name == "weekly")


def test_nothing_runs_while_no_model_can_say_whether_it_is_for_later(team):
    team.crew.model.reply = lambda _: "I cannot say."
    said = team.tell("@coder on Friday, delete the old branches")
    team.network.wait(120)
    assert (team.crew.task(said).state, team.begun) == ("paused", set())
    team.crew.model.queue("concierge", LATER, ONCE)
    team.tell("continue", after=said)
    assert (REQUEST in question(team.chat, said).text, team.begun) == (True, set())
