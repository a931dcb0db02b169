"""A machine on a LAN, made of namespaces in which every address leads to a stub. No packet can leave them.

`reached` runs this module in there. It starts a real sandbox, and reports which addresses the sandbox has reached.
"""

import asyncio
import json
import shlex
import socket
import subprocess
import sys
import threading
from pathlib import Path

from threadcrew_host.builds.config import BuilderConfig
from threadcrew_host.builds.sandbox_instances import open_sandbox
from threadcrew_host.builds.sandboxes import Bubblewrap
from threadcrew_host.home import Home
from threadcrew_host.processes import mark_of

INTERNET, OWN_ADDRESS, NEIGHBOUR, GROUP = "203.0.113.7", "198.51.100.7", "198.51.100.8", "239.7.7.7"
NAMES = {"packages.example": INTERNET, "printer.example": "192.168.7.7"}

_RESOLVER, _PORT = "192.168.7.53", 7007
_SET_UP = f"""
link set lo up multicast on
address add {OWN_ADDRESS}/24 dev lo
route add local 0.0.0.0/0 dev lo
route add local ::/0 dev lo
route add 224.0.0.0/4 dev lo
"""
# Each knock names its target. A datagram is also sent straight out of the interface, as for discovery on a LAN.
_KNOCKS = f"""
import socket, sys
from contextlib import suppress
for target in sys.argv[1:]:
    for device in (b"", b"tap0"):
        with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as udp:
            udp.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_TTL, 9)
            udp.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, device)
            udp.sendto(target.encode(), (target, {_PORT}))
    with suppress(OSError), socket.create_connection((target, {_PORT}), 5) as tcp:
        tcp.sendall(target.encode())
        tcp.recv(1)
"""


def reached(folder, targets, **keys):
    """By the machine itself, and by a build on a host with these keys."""
    (resolver := folder / "resolv.conf").write_text(f"nameserver {_RESOLVER}\n")
    namespaces = ["bwrap", "--unshare-user", "--uid", "0", "--gid", "0", "--unshare-net", "--cap-add", "ALL"]
    mounts = ["--dev-bind", "/", "/", "--ro-bind", resolver, Path("/etc/resolv.conf").resolve()]
    program = [sys.executable, "-m", __name__, folder, json.dumps(targets), json.dumps(keys)]
    output = subprocess.check_output([*namespaces, *mounts, *program], cwd=Path(__file__).parents[1])
    return tuple(map(set, json.loads(output)))


class _Stub:
    def __init__(self):
        self._heard = set()
        self._tcp = socket.create_server(("::", _PORT), family=socket.AF_INET6, dualstack_ipv6=True)
        self._udp = socket.socket(type=socket.SOCK_DGRAM)
        self._udp.bind(("", _PORT))
        self._udp.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, socket.inet_aton(GROUP) + bytes(4))
        self._udp.setblocking(False)
        threading.Thread(target=self._accept, daemon=True).start()

    def heard(self):
        """Since it was last asked."""
        try:
            while True:
                self._heard.add(self._udp.recv(100).decode())
        except BlockingIOError:
            heard, self._heard = self._heard, set()
            return sorted(heard)

    def _accept(self):
        while True:
            with self._tcp.accept()[0] as connection:
                self._heard.add(connection.recv(100).decode())


def _resolve(listener):
    """Answers each question for an IPv4 address, and any other with no record."""
    while True:
        query, asker = listener.recvfrom(512)
        question = query[12 : query.index(b"\0", 12) + 5]
        found = [address for name, address in NAMES.items() if name.split(".")[0].encode() in question]
        records = [b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4" + socket.inet_aton(each) for each in found if question[-3] == 1]
        header = query[:2] + b"\x81\x80\0\1\0" + bytes([len(records)]) + bytes(4)
        listener.sendto(header + question + b"".join(records), asker)


async def _in_a_build(folder, command, keys):
    config, home = BuilderConfig(command=["agent"], **keys), Home(folder / "host")
    sandbox = Bubblewrap(home, config, has_own_network=True)
    async with open_sandbox(sandbox, config, folder / "instance", mark_of(home, "", "")) as instance:
        ran = await instance.run(shlex.join(command), folder / "instance", 120)
    assert ran.code == 0, ran.output


def _main(folder, targets, keys):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this is not a network of the test's own"
    subprocess.run(["ip", "-batch", "-"], input=_SET_UP, text=True, check=True)
    stub, names = _Stub(), socket.socket(type=socket.SOCK_DGRAM)
    names.bind((_RESOLVER, 53))
    threading.Thread(target=_resolve, args=[names], daemon=True).start()
    knocks = ["-c", _KNOCKS, *targets, INTERNET]  # the last one is answered, so all before it have arrived
    subprocess.run([sys.executable, *knocks], check=True)
    by_the_machine = stub.heard()
    asyncio.run(_in_a_build(folder, ["python3", *knocks], keys))
    print(json.dumps([by_the_machine, stub.heard()]))


if __name__ == "__main__":
    _main(Path(sys.argv[1]), *map(json.loads, sys.argv[2:]))
