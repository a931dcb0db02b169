"""One stack that stops with work of many kinds under way, for later releases to take over."""

from contextlib import closing
from unittest.mock import patch

from tests.behaviour.features.hosts.program import Program
from tests.behaviour.features.webchat.conftest import Someone
from tests.crews import planned, will_plan
from tests.fakes.host import FakeHost
from tests.fakes.models import Use, Uses
from tests.fakes.tools import SEARCH_KEY
from tests.fakes.web import WebClient
from tests.schedules import ASKING, REQUEST, reminder, scheduled, will_draft
from tests.simulation import BOTS, MODEL, URL
from tests.triggers import fire, section
from tests.waits import wait
from threadcrew.domain.task.effects import Dispatch
from threadcrew_host import home
from threadcrew_host.steps.journal import Journal
from threadcrew_infra.listeners.spool import Spool
from threadcrew_infra.local import owner_token, ports
from threadcrew_infra.state import StateDirectory

PROVIDERS = ("openai", "anthropic", "bedrock")


def configuration(services):
    models = {provider: services.models.config(provider) for provider in PROVIDERS}
    models["openai"] |= {"structured_output": "json_schema", "max_tokens": 2000, "input_price": 1, "output_price": 4}
    bots = {f"on-{provider}": {"model": provider} for provider in PROVIDERS}
    bots |= {"operator": {"model": "anthropic", "tools": ["tracker"]}}
    bots |= {name: {"host": "laptop", "roles": ["member"]} for name in ("coder", "tester")}
    return {
        "models": {"default": MODEL} | models,
        "bots": BOTS | bots,
        "mcp": {"tracker": services.tracker.config},
        "search": {"provider": "brave", "url": "https://search.invalid/", "api_key": SEARCH_KEY},
        "hosts": {
            "spare": {"wake": "webhook", "url": "https://spare.invalid/wake", "secret": "wake-secret-of-the-tests"}
        },
        "builds": {"hosts": ["spare"], "rooms": ["C0GENERAL"]},
        "new_bots": {"model": "openai"},
        "triggers": {"ci": section(**{"room": "web:alice", "as": "web:alice"})},
        "limits": {"waiting_per_author": 10},
    } | {name: getattr(services, name).config for name in ("slack", "telegram", "discord")}


class Scene:
    """Each method leaves one thing behind, and returns what a test has to know to find it again."""

    def __init__(self, crew, services, folder):
        self.crew, self.services, self.folder = crew, services, folder
        self.web = WebClient(crew.request)

    def play(self):
        self.crew.configure(**(config := configuration(self.services)))
        self.state_directory()
        # Time passes in the first ones, which would use up the others' leases.
        acts = [self.history, self.file, self.saved_crew, self.event, self.schedule, self.paused]
        acts += [self.reminder, self.question, self.wait, self.plan, self.approval]
        acts += [self.host, self.interrupted, self.post]
        return {act.__name__: act() for act in acts} | {"configuration": config, "now": self.crew.clock.now}

    def state_directory(self):
        state = StateDirectory(self.folder / "state")
        state.path.mkdir()
        owner_token.ensure(self.crew.deployment, state)
        ports.for_previews(state).close()
        with closing(Spool(state.private("listener") / "discord.sqlite")) as spool:
            spool.add("THE-EVENT")

    def history(self):
        self.crew.model.queue("on-openai", "THE-EARLIER-ANSWER")
        return self._ask("@on-openai THE-EARLIER-QUESTION")

    def file(self):
        alice = Someone(self.crew, "alice")
        file = alice.file("alice", "notes.txt", b"THE-NOTES")
        return {"file": file, "message": alice.send("alice", "@writer read this", files=[file])["id"]}

    def saved_crew(self):
        said = self.crew.tell(self.web, "@researcher @writer THE-ROUTINE")
        self.crew.tell(self.web, "save as weekly", after=said)
        return "weekly"

    def event(self):
        assert fire(self.crew, "THE-EARLIER-EVENT", "THE-DELIVERY").outcome == "task"
        return "THE-DELIVERY"

    def reminder(self):
        will_draft(self.crew.model, reminder(in_minutes=24 * 60))
        return self._ask("remind me to call Dana")

    def question(self):
        self.crew.model.queue("researcher", Use("ask_person", question="Where?", choices=["North", "South"]))
        return self._ask("@researcher find the office")

    def wait(self):
        self.crew.model.queue("researcher", wait(self.crew))
        return self._ask("@researcher look again tomorrow")

    def schedule(self):
        will_draft(self.crew.model, scheduled("5 8 * * *", bots=["writer"]))
        asked = self._ask(ASKING)
        self.crew.press(self.web, self.web.posts[-1], "Schedule")
        return asked | {"request": REQUEST}

    def paused(self):
        self.crew.model.queue("researcher", "THE-FINDINGS")
        self.crew.model.queue("writer", "", "", "")
        asked = self._ask("@researcher @writer the report")
        self.crew.wait(10)
        assert self.crew.store.tasks.get(asked["id"]).state == "paused"
        return asked

    def plan(self):
        will_plan(self.crew.model, planned("researcher", "writer"))
        return self._ask("write the spring report")

    def approval(self):
        """The listing makes its transcript too large for an item."""
        self.services.tracker.listing = "THE-LISTING " + "数据库很慢。" * 1800
        self.services.models.reasons = True
        closing_one = Uses(Use("tracker__close_incident", number=7), text="It is fixed.")
        self.crew.model.queue("operator", Use("tracker__list_incidents"), closing_one)
        return self._ask("@operator tidy up")

    def host(self):
        """The host goes down with one result in its journal, and a second step in its mailbox."""
        host = FakeHost(self.crew)
        host.pair()
        host.connect()
        program = Program(host, self.folder)
        program.bot = {"runtime": "openai", "base_url": f"{self.services.hosts_model.url}/v1", "model": "m"}
        home.save(program.home.identity_file, home.Identity(host.keys, URL, host.name))
        finished = self._ask("@coder THE-FIRST-JOB")
        with patch.object(host, "report"), patch.object(Journal, "forget"):
            program.run()
        host.disconnect()
        return {"finished": finished, "waiting": self._ask("@tester THE-SECOND-JOB"), "bot": program.bot}

    def interrupted(self):
        asked = self._ask("@editor THE-DRAFT", hold=Dispatch)
        self.crew.signals.clear()
        return asked

    def post(self):
        self.services.slack.fail("post", "429")
        self.crew.model.queue("writer", "THE-UNSENT-ANSWER")
        said = self.crew.tell(self.services.slack, "@writer hello")
        assert self.services.slack.texts(said) == []
        return said.body

    def _ask(self, text, **details):
        said = self.crew.tell(self.web, text, **details)
        return {"id": said.task, "message": said.id, "body": said.body}
