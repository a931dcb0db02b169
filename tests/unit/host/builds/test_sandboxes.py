"""What a build's commands can reach. Every server here is the test's own.

Each test takes the best sandbox that this machine allows, and expects what `docs/build-hosts.md` says of that one.
"""

import asyncio
import socket
from contextlib import asynccontextmanager

import httpx
import pytest

from tests import lan
from tests.sandbox import WHOLE, best
from tests.stack import processes_in
from threadcrew_host.builds.config import BuilderConfig
from threadcrew_host.builds.sandbox_instances import NotServingError, open_sandbox
from threadcrew_host.builds.sandboxes import Bubblewrap, Unconfined
from threadcrew_host.home import Home
from threadcrew_host.processes import mark_of

needs_whole_sandbox = pytest.mark.skipif(best() != WHOLE, reason="This machine does not allow the whole sandbox")

SERVE = "python3 -m http.server --bind 127.0.0.1 $PORT"


@pytest.fixture
def instance(tmp_path):
    @asynccontextmanager
    async def instance(name="one", *, is_confined=True, **keys):
        config, home = BuilderConfig(command=["agent"], **keys), Home(tmp_path / "host")
        (directory := home.path / name / "source").mkdir(parents=True)
        sandbox = Bubblewrap(home, config, has_own_network=best() == WHOLE) if is_confined and best() else Unconfined()
        async with open_sandbox(sandbox, config, directory.with_name("instance"), mark_of(home, name, "")) as made:
            yield made, directory

    return instance


async def reaches(instance, directory, port):
    knock = f"python3 -c \"import socket; socket.create_connection(('127.0.0.1', {port}), 5)\""
    return (await instance.run(knock, directory, 30)).code == 0


def test_of_the_hosts_loopback_only_the_named_ports_are_reached_and_no_other_build(instance):
    is_shared = best() != WHOLE

    async def try_out(named, other):
        async with instance(ports=[named]) as one, instance("two") as two, one[0].serve(SERVE, one[1], 30) as server:
            port = (await one[0].run("echo $PORT", one[1], 30)).output.strip()
            assert [await reaches(*one, each) for each in (named, other, port)] == [True, is_shared, True]
            assert [await reaches(*two, each) for each in (port, httpx.URL(server.url).port)] == [is_shared] * 2
            async with httpx.AsyncClient(trust_env=False) as http:
                assert (await http.get(server.url)).status_code == 200

    with socket.create_server(("127.0.0.1", 0)) as named, socket.create_server(("127.0.0.1", 0)) as other:
        asyncio.run(try_out(named.getsockname()[1], other.getsockname()[1]))


@needs_whole_sandbox
def test_a_build_reaches_the_internet_and_nothing_on_the_lan(tmp_path):
    private = ["10.7.7.7", "172.20.7.7", "192.168.7.7", "169.254.7.7", "100.100.7.7", "198.18.7.7", lan.GROUP]
    targets = [*private, "fd00::7", "::ffff:192.168.7.7", lan.OWN_ADDRESS, lan.NEIGHBOUR, *lan.NAMES]
    by_the_machine, by_the_build = lan.reached(tmp_path, targets)
    assert (by_the_machine, by_the_build) == ({*targets, lan.INTERNET}, {lan.INTERNET, "packages.example"})


@needs_whole_sandbox
def test_of_the_lan_a_build_reaches_only_what_its_host_names(tmp_path):
    targets = ["printer.example", "192.168.7.8", "10.7.7.7", "10.8.7.7"]
    _, by_the_build = lan.reached(tmp_path, targets, lan=["192.168.7.7", "10.7.0.0/16"])
    assert by_the_build == {lan.INTERNET, "printer.example", "10.7.7.7"}


@needs_whole_sandbox
def test_the_folders_in_which_services_keep_secrets_are_shown_only_if_they_are_named(instance):
    async def there(name, **keys):
        async with instance(name, **keys) as (one, directory):
            paths = "/etc/passwd /etc/resolv.conf /etc/shadow /opt"
            return (await one.run(f"ls -d {paths} 2>/dev/null", directory, 30)).output.split()

    assert asyncio.run(there("one")) == ["/etc/passwd", "/etc/resolv.conf"]
    assert asyncio.run(there("two", readable=["/opt"])) == ["/etc/passwd", "/etc/resolv.conf", "/opt"]


def test_a_readable_folder_cannot_be_changed_and_shows_nothing_private(instance, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "host").mkdir()
    for name in ("tool", "login", "host/identity.json"):
        (tmp_path / name).write_text(f"THE-{name}\n")

    async def try_out():
        async with instance(readable=[tmp_path], agent_files=["~/login"]) as (one, directory):
            return await one.run(f"touch made; cd {tmp_path}; rm tool; cat tool login host/*.json", directory, 30)

    seen = [line for line in asyncio.run(try_out()).output.split() if line.startswith("THE-")]
    assert seen == (["THE-tool"] if best() else ["THE-login", "THE-host/identity.json"])
    assert (tmp_path / "host/one/source/made").exists()


@pytest.mark.parametrize("is_confined", [True, False])
def test_nothing_outlives_a_command_or_a_server_that_never_listens(instance, tmp_path, is_confined):
    async def try_out():
        async with instance(is_confined=is_confined) as (one, directory):
            assert await one.run("setsid sleep 600 & echo done; exit 3", directory, 30) == (3, "done\n")
            assert (await one.run("sleep 600", directory, 0.1)).code is None
            with pytest.raises(NotServingError, match="no such module"):
                async with one.serve("sleep 600 & echo no such module", directory, 30):
                    pass
            assert processes_in(tmp_path) == []

    asyncio.run(try_out())
