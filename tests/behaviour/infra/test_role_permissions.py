"""Every test of a simulation fails on a call that its function's role does not allow. This is the other direction."""

import json

import pytest

from tests.behaviour.accounts.callers import browser
from tests.behaviour.accounts.test_from_chat import link
from tests.behaviour.connections.accounts import READ, links
from tests.behaviour.connections.steps import Steps
from tests.behaviour.console.api_client import api_of
from tests.behaviour.features.federation.rooms.people import Person
from tests.fakes.chat import Sent
from tests.fakes.host import FakeHost
from tests.fakes.iam import grants
from tests.fakes.internet import Internet
from tests.fakes.models import Slowly, Use
from tests.fakes.oauth import Browser, Notes
from tests.fakes.senders import deliver
from tests.fakes.slack import FakeSlack
from tests.fakes.telegram import PEOPLE
from tests.mcp_client import Agent
from tests.network import Network
from tests.simulation import BOTS, Clock, Simulation
from tests.sites import preview_of
from tests.triggers import section
from threadcrew import platforms
from threadcrew.agents.tools.access_tokens import SignInNeeded
from threadcrew.domain.messages.message import Address
from threadcrew.domain.messages.summaries import Summary
from threadcrew.domain.task.effects import Assemble, Dispatch, RetryDeferred, Verify
from threadcrew.features.federation import membership
from threadcrew.features.triggers import aws_events
from threadcrew.wire.messages import ReadHistory

EVERYONES = {"logs:CreateLogStream", "logs:PutLogEvents", "s3:GetObject", "s3:PutObject"}
POLLING = {"sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"}
OUTSIDE_THE_SIMULATION = {
    "model": {"bedrock:InvokeModel", "bedrock:InvokeModelWithResponseStream"},
    "connection_worker": {"sts:AssumeRole"},
    "hooks": {"sqs:SendMessage"},  # Lambda sends the dead letters in its name
    "deliver": POLLING,
    "wake": POLLING
    | {"ec2:DescribeInstances", "ec2:StartInstances", "ec2:StopInstances", "secretsmanager:GetSecretValue"},
}


@pytest.fixture
def last_day(crew, slack, telegram, host, busy_day, monkeypatch):
    """Files, history and a slow answer, and then the workspace uninstalls us."""
    for lost in ((), Assemble):
        album = {"room": PEOPLE["alice"], "files": [Sent("a.txt", b"a")], "media_group_id": repr(lost)}
        crew.tell(telegram, "sum it up", hold=lost, **album)
        crew.signals.clear()
        crew.wait(100)
    crew.tell(telegram, "hello", room=-1007000000007)  # it may be one of our groups with a new id
    slack.fail("post", slack.BAD_TOKEN)
    crew.tell(slack, "hello")
    slack.fail("history", "500")
    crew.model.queue("concierge", Use("read_history"), Slowly("One ", 5, "two. ", 5, "Three."))
    crew.tell(slack, "and so?", after=slack.say("hello", mention=False))

    batch = crew.store.batch(crew.clock())
    batch.put_summary(Summary(Address("web", "home", "alice"), due_at=crew.clock()))
    batch.commit()

    owner = {"authorization": f"Bearer {crew.sign_up('olivia', owner=True)}"}

    def call(method, path, body=None):
        return json.loads(crew.call_api(method, f"/api/v1{path}", owner, body and json.dumps(body).encode())["body"])

    crew.sockets.listen(call("POST", "/sockets")["url"])
    call("POST", "/rooms/olivia/messages", {"client_id": "a", "text": "hello"})
    call("GET", "/tasks")
    form = call("POST", "/documents/uploads", {"size": 1})
    crew.sockets.objects[form["fields"]["key"]] = b"a"
    call("POST", "/documents/texts", {"upload": form["upload"], "name": "a.txt"})
    call("DELETE", "/people/telegram:333")
    call("DELETE", "/accounts/alice/sign-ins")
    crew.sockets.listen(call("POST", "/sockets")["url"])

    bot = call("POST", "/bots", {"name": "clerk", "definition": {"knowledge": [{"name": "a", "files": {"a": "A."}}]}})
    crew.settle()
    call("DELETE", f"/bots/clerk?id={bot['id']}&version=1")

    crew.configure(web={"sign_in_from_invited": True})
    crew.call_platform_worker(Verify("discord:1"))

    crew.configure(bots=crew._config["bots"] | {"reader": {"tools": ["fetch"]}})
    Internet(monkeypatch).pages["site.example/"] = "hello"
    crew.model.queue("reader", Use("fetch_page", url="https://site.example/"))
    crew.tell(slack, "@reader read https://site.example/")

    crew.configure(triggers={"ci": section()})
    assert deliver(crew, {"run": 1})[0] == 202
    aws_events.handle(crew.roles["hooks"].deployment, {"rule": "alarms", "event": {"id": "1"}})
    crew.settle()

    crew.open_preview(preview_of(crew.deployment, {"index.html": "home"}))

    host.connect()
    crew.wait(3600)
    host.concurrency += 1
    host.connect()
    on_the_host = crew.tell(slack, "@coder work", "bob")
    slack.fail("who", "500")
    platforms.lookups.cache_clear()
    deferred = crew.tell(slack, "stpo", "bob", on_the_host, hold=RetryDeferred)
    crew.deliver(slack, slack.edit(deferred, "stop"))
    crew.settle()
    slack.fail("history", "500")
    crew.tell(slack, "@coder work", "carol", after=slack.say("hello", mention=False))
    step = host.held[-1].report
    host.call(ReadHistory(0, host.name, step.task, step.attempt, 5))
    host.keep("notes.txt", b"notes", step=host.held[-1])
    crew.tell(slack, "@writer work", "carol", hold=Dispatch)
    crew.deliver(slack, slack.leave())
    crew.wait(600)


@pytest.fixture
def day_with_peers():
    """A shared room with a bot in it, and calls of a bot on a host that each end in another way."""
    network = Network()
    hub, globex = network.add("hub", hub=True), network.add("globex")
    network.add("acme", search={"roles": ["member"]})
    network.join("acme")
    network.join("globex")
    globex.configure(bots=BOTS | {"coder": {"host": "laptop", "outside": {"callable": True, "peers": ["*"]}}})
    host = FakeHost(globex)
    host.pair()
    globex.hosts.set_bound("laptop", "peer:acme", bound=True)
    network.wait(60)
    alice, bob = Person(network, "acme", "alice"), Person(network, "globex", "bob")
    room = alice.group()
    mirror = bob.join(alice, room)
    alice.send(room, "@writer hello")
    alice("PUT", "/rooms/alice/bots/coder.globex", {"action": "add"})

    host.connect()
    alice.send("alice", "@coder.globex work")
    alice.send("alice", "stop")
    alice.send("alice", "@coder.globex work")
    host.finish()
    network.settle()
    host.disconnect()
    alice.send("alice", "@coder.globex work")
    network.clock.now += 700
    globex.wait(20, sweeper=False)
    network.settle()
    alice.send("alice", "@coder.globex work")

    globex.sockets.listen(bob("POST", "/sockets")["url"])
    membership.remove(hub.deployment, "acme")
    bob.send(mirror, "anyone there?")
    network.wait(120)
    return network.crews.values()


@pytest.fixture
def day_with_a_sign_in(crew, slack, web):
    """The team signs in to a server, which then takes people's own accounts. A bot that has changed asks for it."""
    with Notes() as notes:
        steps = Steps(crew, slack, notes)
        steps.connect()
        api_of(crew, "oscar", owner=True).call("POST", "/servers/notes/checks")
        crew.settle()
        task = steps.begin()
        crew.configure(
            mcp={"notes": notes.config | {"per_person": True}},
            bots=BOTS | {"researcher": {"tools": ["notes"], "instructions": "Read."}},
        )
        with pytest.raises(SignInNeeded):
            steps.token(task)
        crew.model.queue("researcher", READ)
        crew.tell(web, "@researcher read my notes")
        Browser.signed_in(crew, "alice").sign_in(links(web)[-1][1], "alice")
        crew.configure(bots=BOTS)
        crew.wait(60)


@pytest.fixture
def day_with_an_agent():
    """An agent whose person came from Slack is watched in a browser. It stops one task, and a host writes a file."""
    crew = Simulation(Clock())
    with FakeSlack(crew.clock) as slack:
        crew.configure(slack=slack.config, bots=BOTS | {"coder": {"host": "laptop", "roles": ["member"]}})
        person = browser(crew, link(crew, slack))
        agent, host = Agent.on(crew, person.do("POST", "/tokens", {"label": "editor"})["token"]), FakeHost(crew)
        crew.clock.now += 2 * 3600
        agent("list_bots")
        agent("ask", bot="writer", text="hello", wait_s=1)
        crew.settle()
        crew.sockets.listen(person.do("POST", "/sockets")["url"])
        host.pair()
        host.connect()
        agent("stop", task=agent("ask", bot="coder", text="work", wait_s=1)["task"])
        agent("ask", bot="coder", text="work", wait_s=1)
        host.finish('<attach name="notes.docx">\n# Notes\n</attach>')
        crew.settle()
    return crew


@pytest.fixture
def day_with_a_hosts_server():
    """A bot calls a server on a sleeping host, which never comes."""
    crew = Simulation(Clock())
    with FakeSlack(crew.clock) as slack:
        sections = {"mcp": {"notes": {"host": "laptop"}}, "hosts": {"laptop": {"wake": "ec2"}}}
        crew.configure(slack=slack.config, bots={"researcher": {"tools": ["notes"]}}, **sections)
        FakeHost(crew, bots=()).pair()
        crew.model.queue("researcher", Use("search_tools", query="notes"))
        crew.tell(slack, "@researcher see to the notes")
    return crew


def test_no_function_has_a_permission_that_it_never_uses(
    crew, day_with_a_sign_in, last_day, day_with_peers, day_with_an_agent, day_with_a_hosts_server
):
    crews = crew, day_with_an_agent, day_with_a_hosts_server, *day_with_peers
    used = {name: set().union(*(each.roles[name].used for each in crews)) for name in crew.roles}
    unused = {name: {grant.action for grant in grants(name) - used[name]} - EVERYONES for name in crew.roles}
    assert {name: actions for name, actions in unused.items() if actions} == OUTSIDE_THE_SIMULATION
