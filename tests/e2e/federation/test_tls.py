"""A hub and two members, each behind a proxy that ends TLS with a certificate of the tests' own authority."""

import ssl
from contextlib import ExitStack, contextmanager

import pytest

from tests.e2e.federation.partners import Partner, assert_calls, assert_share_a_room, call_with_files, federate
from tests.fakes.tls import Authority, TlsProxy
from tests.stack import Stack, until
from threadcrew.domain.task.effects import FlushPeerOutbox

pytestmark = pytest.mark.xdist_group("federation_over_tls")


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def partners(tmp_path_factory, authority):
    with ExitStack() as running, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SSL_CERT_FILE", str(authority.file))
        partners, trust = [], ssl.create_default_context(cafile=authority.file)
        for name in ("hub", "acme", "globex"):
            stack = running.enter_context(Stack(tmp_path_factory.mktemp(name)))
            proxy = running.enter_context(TlsProxy(stack, authority.server()))
            partners.append(partner := Partner(name, stack, "--public-url", proxy.url, verify=trust))
            partner.proxy = proxy
        federate(*partners)
        yield partners


@contextmanager
def showing(partner, context):
    right, partner.proxy.context = partner.proxy.context, context
    try:
        yield
    finally:
        partner.proxy.context = right


def test_calls_cross(partners):
    _, acme, globex = partners
    assert_calls(acme, globex)
    assert_calls(globex, acme)
    assert all(b"POST /peers/v1/letters" in each.proxy.received for each in partners)


def test_a_calls_files_cross_both_ways(partners):
    _, acme, globex = partners
    room = call_with_files(acme, globex)
    assert "THE-CONTRACT" in globex.stack.model.last("translator").user
    (made,) = until(lambda: [each for each in acme.messages(room) if "made.txt" in str(each["files"])])
    assert acme.download(room, made).content.strip() == b"THE-MADE-FILE"


def test_a_shared_room_and_its_files_cross(partners):
    _, acme, globex = partners
    assert_share_a_room(acme, globex)
    assert all(b"GET /files/" in each.proxy.received for each in (acme, globex))


def test_a_hub_with_a_wrong_certificate_is_not_joined_and_the_owner_is_told_why(partners, tmp_path):
    hub, acme, _ = partners
    invitation = hub.invitation_for("acme")
    with showing(hub, Authority(tmp_path, "stranger").server()):
        run = acme.stack.run("peers", "join", invitation)
    assert run.returncode != 0
    assert "its TLS certificate was refused (unable to get local issuer" in " ".join(run.stderr.split())


def test_a_call_waits_while_its_home_has_a_wrong_certificate(partners, authority):
    hub, acme, globex = partners
    room = acme.room_with_bot_of(globex)
    with showing(globex, authority.server("elsewhere.invalid")):
        acme.say(room, "@translator.globex WHILE-WRONG")
        acme.reads(room, "globex cannot be reached")
        assert "its TLS certificate was refused (Hostname mismatch" in " ".join(hub.run("peers", "list").split())
        assert "WHILE-WRONG" not in [call.request for call in globex.stack.model.calls]
    hub.stack.deployment.send([FlushPeerOutbox("globex")])
    acme.reads(room, "translator answers: WHILE-WRONG")
    acme.reads(room, "had to wait for globex")
