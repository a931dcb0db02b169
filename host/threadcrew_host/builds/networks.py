"""A build's own network, which reaches the internet but neither the host nor its LAN.

Its traffic passes through a second namespace, the gateway, which has no route to the LAN. Routes in the build's own
namespace would not do: a socket that is bound to an interface sends multicast whatever they say.

A socket stays in the namespace in which it was made, whoever holds it. So a small process keeps the namespace and hands
sockets out, and with these the host forwards single ports between the two loopbacks.
"""

import asyncio
import fcntl
import os
import shutil
import socket
import struct
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from functools import partial
from ipaddress import IPv4Address, IPv4Network
from pathlib import Path

from threadcrew_host.builds import lan
from threadcrew_host.builds.children import child
from threadcrew_host.processes import MARK

_LOOPBACKS = {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}
_GATEWAYS_RESOLVER = "10.0.2.3"
_BUILDS_ADDRESSES = "192.0.2.0/24"  # kept for documentation, so it hides no real server
_SIOCADDRT, _RTF_UP, _RTF_REJECT = 0x890B, 0x1, 0x200
_READY_WITHIN_S = 20
_FD, _FD_COPY = "{fd}", "{fd copy}"
"""Placeholders for a channel's descriptors. slirp4netns needs two, as it closes the one that reported readiness."""
_KEEPER = """
import os, socket, sys
channel = socket.socket(fileno=int(sys.argv[1]))
channel.send(str(os.getpid()).encode())
while family := channel.recv(1):
    try:
        with socket.socket(family[0]) as made:
            socket.send_fds(channel, [b"."], [made.fileno()])
    except OSError:
        channel.send(b".")
"""
_MOST_CONNECTIONS = 64  # each takes two of the host's descriptors


class Network:
    """The host's own network, and the base class of a build's network namespace."""

    launcher: tuple[str, ...] = ()
    """The prefix that runs a command in this network."""
    resolver: Path | None = None
    """The file that replaces /etc/resolv.conf."""

    def new_socket(self, family: socket.AddressFamily = socket.AF_INET) -> socket.socket:
        return socket.socket(family)

    def free_port(self) -> int:
        with self.new_socket() as probe:
            probe.bind(("127.0.0.1", 0))
            return int(probe.getsockname()[1])

    async def connect(self, port: int) -> socket.socket:
        """Connect to a loopback port by IPv4 or IPv6, since a server on `localhost` may listen on either."""
        for family, address in _LOOPBACKS.items():
            with suppress(OSError), self.new_socket(family) as connection:
                connection.setblocking(False)
                await asyncio.get_running_loop().sock_connect(connection, (address, port))
                return connection.dup()
        raise ConnectionRefusedError(f"nothing listens on port {port}")

    @asynccontextmanager
    async def reached(self, port: int) -> AsyncIterator[int]:
        """Yields the port of the host's 127.0.0.1 that leads to this one."""
        with socket.create_server(("127.0.0.1", 0)) as listener:
            async with _relay(listener, partial(self.connect, port)):
                yield listener.getsockname()[1]


class _Namespace(Network):
    def __init__(self, keeper: int, channel: socket.socket) -> None:
        nsenter = shutil.which("nsenter") or "nsenter"
        self.launcher = (nsenter, f"--target={keeper}", "--user", "--net", "--preserve-credentials", "--")
        self.keeper = keeper
        self._channel = channel

    def new_socket(self, family: socket.AddressFamily = socket.AF_INET) -> socket.socket:
        self._channel.send(bytes([family]))
        if not (descriptors := socket.recv_fds(self._channel, 1, 1)[1]):
            raise OSError("the build's network gave no socket")
        os.set_inheritable(descriptors[0], False)
        return socket.socket(fileno=descriptors[0])

    def block(self, addresses: IPv4Network) -> None:
        """Makes `addresses` unreachable from this network, as `ip route add unreachable` does."""
        ends = (addresses.network_address, IPv4Address(0), addresses.netmask)
        places = [struct.pack("HH4s8x", socket.AF_INET, 0, end.packed) for end in ends]
        with self.new_socket() as any_socket:  # the layout is that of `struct rtentry`
            fcntl.ioctl(any_socket, _SIOCADDRT, struct.pack("L16s16s16sH62x", 0, *places, _RTF_UP | _RTF_REJECT))


@asynccontextmanager
async def own(ports: Sequence[int], allowed: Sequence[IPv4Network], scratch: Path, mark: str) -> AsyncIterator[Network]:
    """A new network that reaches `ports` of the host's loopback and `allowed` of its LAN.

    Raises `OSError` if the network cannot be made.
    """
    async with AsyncExitStack() as stack:
        gateway = await _namespace(stack, Network(), mark)
        await _link(stack, gateway, Network(), mark)
        for addresses in lan.blocked_networks(allowed):
            gateway.block(addresses)
        network = await _namespace(stack, gateway, mark)
        await _link(stack, network, gateway, mark, f"--cidr={_BUILDS_ADDRESSES}", "--disable-dns")
        network.resolver = scratch / "resolv.conf"
        network.resolver.write_text(f"nameserver {_GATEWAYS_RESOLVER}\n")
        await _forward(stack, network, ports)
        yield network


@asynccontextmanager
async def offline(ports: Sequence[int], mark: str) -> AsyncIterator[Network]:
    """Make a network that reaches only these ports of the host's loopback."""
    async with AsyncExitStack() as stack:
        network = await _namespace(stack, Network(), mark)
        await _forward(stack, network, ports)
        yield network


async def _namespace(stack: AsyncExitStack, parent: Network, mark: str) -> _Namespace:
    unshared = ("--unshare-user", "--uid", "0", "--gid", "0", "--unshare-net", "--dev-bind", "/", "/")
    command = ("bwrap", *unshared, sys.executable, "-IS", "-c", _KEEPER, _FD)
    channel, keeper = await _started(stack, parent, command, mark)
    return _Namespace(int(keeper), channel)


async def _link(stack: AsyncExitStack, inner: _Namespace, outer: Network, mark: str, *options: str) -> None:
    """Route `inner` through ordinary sockets of `outer`, but never to the loopback of `outer`."""
    always = ("--configure", "--mtu=65520", "--disable-host-loopback", "--enable-seccomp")
    descriptors = (f"--ready-fd={_FD}", f"--exit-fd={_FD_COPY}")
    await _started(stack, outer, ("slirp4netns", *always, *options, *descriptors, str(inner.keeper), "tap0"), mark)


async def _forward(stack: AsyncExitStack, network: Network, ports: Sequence[int]) -> None:
    for port in set(ports):
        listener = stack.enter_context(network.new_socket())
        listener.bind(("127.0.0.1", port))
        await stack.enter_async_context(_relay(listener, partial(Network().connect, port)))


async def _started(
    stack: AsyncExitStack, network: Network, command: Sequence[str], mark: str
) -> tuple[socket.socket, str]:
    """Start a program that reports readiness on a socket pair, and exits when that closes, as when the host dies."""
    ours, theirs = socket.socketpair()
    stack.enter_context(ours).setblocking(False)
    environment = {"PATH": os.environ.get("PATH", os.defpath), MARK: mark}
    with theirs, theirs.dup() as again:
        fd, copy = theirs.fileno(), again.fileno()
        arguments = [word.replace(_FD, str(fd)).replace(_FD_COPY, str(copy)) for word in command]
        program = await stack.enter_async_context(
            child((*network.launcher, *arguments), Path("/"), environment, fd, copy)
        )
    said = b""
    with suppress(TimeoutError):
        said = await asyncio.wait_for(asyncio.get_running_loop().sock_recv(ours, 20), _READY_WITHIN_S)
    if not said:
        raise OSError(f"{command[0]} does not work here ({' '.join((await program.result(1)).output.split())})")
    ours.settimeout(_READY_WITHIN_S)
    return ours, said.decode()


@asynccontextmanager
async def _relay(listener: socket.socket, connect: Callable[[], Awaitable[socket.socket]]) -> AsyncIterator[None]:
    """Passes each connection to `listener` on to the socket that `connect` opens."""
    passing: set[asyncio.Task[None]] = set()

    async def pass_on(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError):
            far_reader, far_writer = await asyncio.open_connection(sock=await connect())
            with closing(far_writer):
                await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(passing) >= _MOST_CONNECTIONS:
            return writer.close()
        passing.add(task := asyncio.create_task(pass_on(reader, writer)))
        return task.add_done_callback(passing.discard)

    with closing(await asyncio.start_server(accept, sock=listener)):
        try:
            yield
        finally:
            for task in passing:
                task.cancel()


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while chunk := await reader.read(65536):
        writer.write(chunk)
        await writer.drain()
    writer.write_eof()
