"""Local stacks that give peers a tunnel's address, only as `--url`."""

import re
from contextlib import ExitStack

import pytest

from tests.e2e.federation.partners import Partner, assert_share_a_room, call_with_files, federate
from tests.fakes.tls import Authority, TlsProxy
from tests.sites import delivered
from tests.stack import Stack, until
from threadcrew.domain.messages.message import Citation
from threadcrew.domain.messages.posts import Answer, Section
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task.effects import Elsewhere
from threadcrew.platforms.web import inbound
from threadcrew.tasks.commits import commit_and_send

pytestmark = pytest.mark.xdist_group("federation_through_tunnels")


@pytest.fixture(scope="module")
def partners(tmp_path_factory):
    authority = Authority(tmp_path_factory.mktemp("authority"))
    with ExitStack() as running, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SSL_CERT_FILE", str(authority.file))
        partners = []
        for name in ("hub", "acme", "globex"):
            stack = running.enter_context(Stack(tmp_path_factory.mktemp(name)))
            partners.append(partner := Partner(name, stack))
            partner.proxy = running.enter_context(TlsProxy(stack, authority.server()))
            partner.tunnel = "--url", partner.proxy.url
        federate(*partners)
        yield partners


def fetches(*partners):
    return [each.proxy.received.count(b"GET /files/") for each in partners]


def test_the_files_of_calls_and_rooms_cross_through_the_tunnels(partners):
    hub, acme, globex = partners
    room = call_with_files(acme, hub)
    until(lambda: "made.txt" in str(acme.messages(room)[-1]["files"]))
    assert fetches(hub, acme, globex) == [1, 1, 0]
    assert_share_a_room(acme, globex)
    assert fetches(hub, acme, globex) == [1, 2, 1]


def test_a_guest_opens_a_deliverys_preview_without_signing_in_at_its_home(partners):
    _, acme, globex = partners
    mirror = acme.share(room := acme.group(), globex)
    version = delivered(acme.stack.deployment, {"index.html": "THE-SITE"})
    where = phrase("build.as_preview", url=version.delivered.url, days=7)
    delivery = Answer("builder", (Section("", where),), cites=Citation(version.contract.project, version=1))
    commit_and_send(acme.stack.deployment, lambda at: at.send(Elsewhere(inbound.address(room), delivery)))
    seen = globex.reads(mirror, "Preview")
    page = globex.http.get(re.search("Preview: <(.+?)>", seen["text"])[1])
    assert (seen["card"], page.status_code, page.text) == ("delivery", 200, "THE-SITE")
