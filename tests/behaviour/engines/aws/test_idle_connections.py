"""Lambda drops idle connections while a function is frozen. No client may fail, wait or repeat a call for that."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tests.fakes.chat import Sent
from tests.fakes.oidc import FakeProvider
from tests.fakes.server import Response, Server, Webhook
from tests.simulation import URL, Clock
from threadcrew.accounts import oidc
from threadcrew.agents.tools.clients import web_search
from threadcrew.domain.settings import Search
from threadcrew.engines.aws.clients import POOL_LASTS_S, BotocoreClients
from threadcrew.features.builds import handover
from threadcrew.features.federation import transport
from threadcrew.features.hosts.switches import Switches

pytestmark = pytest.mark.parametrize("how", ["reset", "silence"])


class Anything(Server):
    def __init__(self):
        super().__init__()
        self.keeps_alive, self.requests, self.on_request = True, 0, lambda: None

    def respond(self, request):
        self.requests += 1
        self.on_request()
        return Response({})


def test_the_next_request_on_a_platform_is_answered_at_once_and_once(crew, chat, how):
    chat.keeps_alive = True
    for author in ("alice", "olivia"):
        said = chat.say("hello", author, files=[Sent("notes.txt", b"THE-NOTES")])
        assert (crew.deliver(chat, said), crew.task(said).state) == (200, "running")
        crew.settle()
        assert (len(chat.texts(said)), chat.statuses(said)) == (1, ["received", "done"])
        assert ("THE-NOTES" in crew.model.calls[-1].user, crew.unfinished()) == (True, [])
        chat.drop_idle_connections(how)


@pytest.mark.parametrize("streaming", [False, True])
def test_a_model_is_reached_again_at_once(crew, web, server, api, how, streaming):
    server.keeps_alive = True
    crew.use_providers(server)
    crew.configure(models={"default": server.config(api) | {"streaming": streaming, "first_token_s": 20}})
    crew.tell(web, "hello")
    server.drop_idle_connections(how)
    said = crew.tell(web, "again")
    assert web.texts(said)[-1] == "concierge answers: again"
    assert sum(line.spend.calls for line in crew.store.usage.lines("2027-01")) == 2


def test_an_identity_provider_is_reached_again(how):
    with FakeProvider(URL) as provider:
        provider.keeps_alive = True
        first = oidc.discover(provider.issuer)
        provider.drop_idle_connections(how)
        assert oidc.discover(provider.issuer) == first


@pytest.mark.parametrize(
    "call",
    [
        lambda url: transport.over_http("http://127.0.0.1:1", f"{url}/letters", b"letter"),
        lambda url: asyncio.run(handover.fetch(url)),
        lambda url: asyncio.run(web_search.search(Search("searxng", url), None, "query")),
    ],
    ids=["a peer", "a preview", "a tool"],
)
def test_a_server_is_reached_again(call, how):
    with Anything() as server:
        call(server.url)
        server.drop_idle_connections(how)
        call(server.url)
    assert server.requests == 2


def test_a_wake_webhook_is_reached_again(crew, how):
    with Webhook() as webhook:
        webhook.keeps_alive = True
        action = {"wake": "webhook", "url": webhook.url, "secret": "s3cret"}
        crew.configure(bots={"coder": {"host": "server", "roles": ["member"]}}, hosts={"server": action})
        switch, host = Switches(crew.deployment, {}, "stack"), crew.store.hosts.get("server")
        switch(host, "wake")
        webhook.drop_idle_connections(how)
        switch(host, "sleep")
    assert len(webhook.requests) == 2


@pytest.fixture
def aws(monkeypatch):
    with Anything() as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        server.clock = Clock()
        server.client = BotocoreClients(clock=server.clock)["dynamodb"]
        yield server


def retries(aws):
    return aws.client.list_tables()["ResponseMetadata"]["RetryAttempts"]


@pytest.mark.parametrize("frozen_s", [POOL_LASTS_S, 3600, -3600])
def test_an_aws_client_reuses_a_young_connection_and_never_one_from_before_a_freeze(aws, how, frozen_s):
    assert (retries(aws), retries(aws), len(aws.kept_alive)) == (0, 0, 1)
    aws.clock.now += frozen_s
    aws.drop_idle_connections(how)
    assert retries(aws) == 0


def test_a_busy_aws_client_does_not_keep_the_idle_connections_of_a_burst(aws, how):
    def burst():
        aws.on_request = Barrier(3, timeout=20).wait
        with ThreadPoolExecutor(3) as threads:
            return list(threads.map(retries, [aws] * 3))

    burst()
    idle, aws.on_request = list(aws.kept_alive), lambda: None
    for _ in range(2 * POOL_LASTS_S):
        aws.clock.now += 1
        retries(aws)
    for connection in idle:
        connection.dropped = how
    assert burst() == [0, 0, 0]
