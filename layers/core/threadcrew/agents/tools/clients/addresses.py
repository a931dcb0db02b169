"""The SSRF guard: page fetch may reach only public addresses. No setting turns this off."""

import asyncio
import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from threadcrew.agents.tools.clients.failure import ToolFailure

_GLOBAL_UNICAST = ip_network("2000::/3")  # IPv4-mapped and NAT64 addresses lie outside it
# `is_global` misses some of these, depending on Python's version.
_SPECIAL = (
    ip_network("192.0.0.0/24"),  # protocol assignments
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("168.63.129.16/32"),  # Azure's platform services
    ip_network("2001::/23"),  # protocol assignments, with Teredo
    ip_network("2002::/16"),  # 6to4
    ip_network("3fff::/20"),  # documentation
)


async def resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


async def public(host: str) -> list[str]:
    """Return a host's addresses, or raise unless all are public. IPv4 comes first: Lambda has no IPv6 route."""
    try:
        addresses = [literal] if (literal := _literal(host)) else list(map(ip_address, await resolve(host)))
    except (OSError, ValueError):
        addresses = []
    if not addresses:
        raise ToolFailure("The host's name could not be resolved.")
    if not all(map(_is_public, addresses)):
        raise ToolFailure("Only public addresses can be fetched.")
    return [str(address) for address in sorted(dict.fromkeys(addresses), key=lambda address: address.version)]


def _literal(host: str) -> IPv4Address | IPv6Address | None:
    with suppress(ValueError):
        return ip_address(host)
    with suppress(OSError):
        return IPv4Address(socket.inet_aton(host))  # short, decimal, octal and hexadecimal forms
    return None


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    is_unicast = address in _GLOBAL_UNICAST if address.version == 6 else not address.is_multicast
    return is_unicast and address.is_global and not any(address in network for network in _SPECIAL)
