"""This checkout beside release 0.1.0."""

import subprocess
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import quote

import pytest

from tests.e2e.federation.partners import Partner, assert_calls, assert_share_a_room, call_with_files, federate
from tests.first_release import OldStack, extract_command
from tests.machine import Machine
from tests.stack import Stack, until

pytestmark = pytest.mark.xdist_group("first_release")


@pytest.fixture(scope="module")
def old_command(tmp_path_factory):
    return extract_command(tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module", params=["hub", "globex"], ids=["old_hub", "old_member"])
def partners(request, tmp_path_factory, old_command):
    """`old` is the hub or globex, and the other two are this checkout."""
    with ExitStack() as running:
        partners = {}
        for name in ("hub", "acme", "globex"):
            folder = tmp_path_factory.mktemp(name)
            stack = OldStack(folder, old_command) if name == request.param else Stack(folder)
            partners[name] = Partner(name, running.enter_context(stack))
        federate(*partners.values())
        yield SimpleNamespace(old=partners[request.param], **partners)


def pairs(partners):
    """Both ways between acme and the old release, and through an old hub."""
    others = dict.fromkeys((partners.old, partners.globex))
    return [pair for other in others for pair in ((partners.acme, other), (other, partners.acme))]


def test_calls_cross_both_ways(partners):
    for caller, home in pairs(partners):
        assert_calls(caller, home)


def test_rooms_are_shared_both_ways(partners):
    for home, guest in pairs(partners):
        assert_share_a_room(home, guest)


def test_files_of_a_call_stay_behind_and_the_person_is_told(partners):
    for caller, home in ((partners.acme, partners.old), (partners.old, partners.acme)):
        room = call_with_files(caller, home)
        assert "THE-CONTRACT" not in home.stack.model.last("translator").user
        caller.reads(room, "Not read: contract.txt")
        caller.reads(room, f"made.txt, which stays at {home.name}")
        assert_calls(caller, home)


def test_files_cross_if_both_ends_take_them_whatever_the_hub(partners):
    call_with_files(partners.acme, partners.globex)
    has_read = "THE-CONTRACT" in partners.globex.stack.model.last("translator").user
    assert has_read == (partners.globex is not partners.old)


def test_a_guest_gets_no_bot_at_an_old_home_and_the_room_shows_that(partners):
    home, guest = partners.old, partners.acme
    mirror = home.share(room := home.group(), guest)
    calls = len(home.stack.model.calls)
    guest.say(mirror, "@writer a poem")
    assert home.reads(room, "a poem")["unheeded"]
    assert guest.reads(mirror, "a poem")["unheeded"]
    assert len(home.stack.model.calls) == calls


def test_a_guest_at_an_old_mirror_uses_a_lent_bot_and_is_told_of_any_other(partners):
    home, guest = partners.acme, partners.old
    mirror = home.share(room := home.group(), guest)
    guest.say(mirror, "@writer too early")
    assert guest.reads(mirror, "too early")["unheeded"]
    home("PUT", f"/rooms/{room}/guest-bots/{quote(guest.address)}", bots=["writer"], monthly_dollars=5)
    guest.say(mirror, "@writer a poem")
    guest.reads(mirror, "writer answers: a poem")
    guest.say(mirror, "@editor a novel")
    failure = until(lambda: guest("GET", f"/rooms/{mirror}/pending")["pending"][-1]["failure"])
    assert "editor" in failure["message"]
    home.say(room, "Still here")
    guest.reads(mirror, "Still here")
    assert "editor" not in home.stack.model.bots


def test_a_host_of_the_first_release_works_for_this_one(stack, tmp_path, old_command):
    def launch(arguments, **options):
        return subprocess.Popen([*old_command, *arguments], stdin=subprocess.DEVNULL, **options)

    with Machine(stack, tmp_path, launch=launch) as machine:
        machine.start()
        said = stack.tell(stack.slack, "@coder do echo hello")
        assert stack.outcome(stack.slack, said) == "done"
        assert "hello" in stack.slack.texts(said)[-1]
