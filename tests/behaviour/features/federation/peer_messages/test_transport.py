"""Requests on real sockets, to a server of the test's own. Where a name is resolved, no socket is opened."""

import threading
from functools import partial

import pytest

from tests.fakes.server import Response, Server
from tests.fakes.tls import Authority, TlsProxy
from threadcrew.agents.tools.clients import addresses
from threadcrew.domain.federation.peer_messages import PATH
from threadcrew.features.federation import transport

LOCAL, DEPLOYED = "http://127.0.0.1:1", "https://hub.invalid"


class Peer(Server):
    def __init__(self):
        super().__init__()
        self.requests, self.responses = [], []

    def respond(self, request):
        self.requests.append(request)
        return self.responses.pop(0)

    def answers(self, response):
        self.responses.append(response)
        return transport.hand_over(partial(transport.over_http, LOCAL), self.url, "a.b.c")


@pytest.fixture
def peer():
    with Peer() as peer:
        yield peer


@pytest.fixture
def resolving(monkeypatch):
    """Tries a peer whose name stands for these addresses. Gives the objection, and where it would have connected."""

    def resolving(our_url, url, *found):
        aimed_at = []

        async def resolve(_):
            return found

        def connect(connection):
            aimed_at.append((connection.host, connection.port, connection.server_hostname))
            raise ConnectionRefusedError

        monkeypatch.setattr(addresses, "resolve", resolve)
        for kind in (transport.HTTPConnection, transport.HTTPSConnection):
            monkeypatch.setattr(kind, "connect", connect)
        return transport.hand_over(partial(transport.over_http, our_url), url, "a.b.c"), aimed_at

    return resolving


def test_only_202_is_acceptance_and_only_the_protocols_words_are_a_refusal(peer):
    assert peer.answers(Response({"cause": "removed", "words": "Gone."}, 403)).words == "Gone."
    for response in (
        Response({}, 200),
        Response(b"", 307, {"Location": peer.url}),
        Response({"message": "Too Many Requests"}, 429),
        Response(b"\xff" * 1_000_000, 502),
        Response(b"not gzip", 400, {"Content-Encoding": "gzip"}),
        None,
    ):
        assert peer.answers(response).cause == "unreachable"
    assert peer.answers(Response({}, 202)) is None
    assert [(each.path, each.raw) for each in peer.requests] == [(PATH, b"a.b.c")] * 8


def test_a_response_that_trickles_is_cut_off(peer, monkeypatch):
    over = threading.Event()

    def trickle():
        while not over.wait(0.05):
            yield b" "

    monkeypatch.setattr(transport, "REPLY_WITHIN_S", 0.3)
    try:
        assert peer.answers(Response(trickle(), 400)).cause == "unreachable"
    finally:
        over.set()


@pytest.mark.parametrize("our_url", [DEPLOYED, LOCAL])
@pytest.mark.parametrize("found", [["10.0.0.5"], ["93.184.215.14", "127.0.0.1"], ["fd00::5"], []])
def test_a_peer_cannot_aim_us_at_a_private_address(resolving, our_url, found):
    objection, aimed_at = resolving(our_url, "https://peer.invalid", *found)
    assert (objection.words, aimed_at) == ("No response: its name stands for no public address.", [])


def test_a_deployed_stack_does_not_reach_loopback(resolving):
    assert resolving(DEPLOYED, LOCAL)[1] == []


def test_the_connection_goes_to_the_address_that_was_checked_and_verifies_the_name(resolving):
    _, aimed_at = resolving(DEPLOYED, "https://peer.invalid:8443", "93.184.215.14")
    assert aimed_at == [("93.184.215.14", 8443, "peer.invalid")]


def downloaded(peer, *responses, within_s=10):
    peer.responses += responses
    return b"".join(transport.download(LOCAL, f"{peer.url}/files/a.b.c", within_s))


def test_a_download_follows_redirects_to_the_bytes_as_they_are_stored(peer):
    onward = [Response(b"", 302, {"Location": each}) for each in (f"{peer.url}/files/d.e.f", "/bucket/a?signature=1")]
    assert downloaded(peer, *onward, Response(b"THE BYTES", 200, {"Content-Encoding": "gzip"})) == b"THE BYTES"
    assert [each.path.partition("?")[0] for each in peer.requests] == ["/files/a.b.c", "/files/d.e.f", "/bucket/a"]


def test_a_download_says_whether_the_file_is_gone_or_out_of_reach(peer):
    with pytest.raises(FileNotFoundError):
        downloaded(peer, Response({}, 404))
    for responses in ([Response({}, 503)], [None], [Response(b"", 302, {"Location": "/again"})] * 4):
        with pytest.raises(ConnectionError):
            downloaded(peer, *responses)


def test_a_download_goes_to_no_address_that_a_peer_could_not_have(peer):
    with pytest.raises(ConnectionError):
        downloaded(peer, Response(b"", 302, {"Location": peer.url.replace("http://", "http://name@")}))
    with pytest.raises(ConnectionError):
        list(transport.download(DEPLOYED, peer.url, 10))
    assert len(peer.requests) == 1


def test_a_stop_that_is_not_on_loopback_cannot_redirect_a_local_stack_there(peer, monkeypatch):
    """The test's own server stands in for the public peer."""
    connection = transport._connection
    monkeypatch.setattr(transport, "_connection", lambda *_: connection(peer.url, LOCAL))
    peer.responses += [Response(b"", 302, {"Location": peer.url}), Response(b"PRIVATE")]
    with pytest.raises(ConnectionError):
        list(transport.download(LOCAL, "https://peer.invalid/files/a.b.c", 10))
    assert len(peer.requests) == 1


def test_a_download_that_trickles_runs_out_of_time(peer):
    over = threading.Event()

    def trickle():
        while not over.wait(0.05):
            yield b" "

    try:
        with pytest.raises(TimeoutError):
            downloaded(peer, Response(trickle()), within_s=0.3)
    finally:
        over.set()


def test_a_download_tells_a_wrong_certificate_from_an_outage(peer, tmp_path):
    with TlsProxy(peer, Authority(tmp_path).server()) as proxy, pytest.raises(transport.CertificateRefused):
        list(transport.download(LOCAL, f"{proxy.url}/files/a.b.c", 10))
