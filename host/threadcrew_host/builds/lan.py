"""The addresses that a build may not reach. All are IPv4, as a build's network carries no IPv6."""

import socket
from collections.abc import Iterable, Iterator
from ipaddress import IPv4Network, collapse_addresses

import psutil

_NOT_THE_INTERNET = (
    *("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"),
    "100.64.0.0/10",  # carrier-grade NAT, and VPNs such as Tailscale
    "169.254.0.0/16",  # link-local, with most clouds' metadata services
    "192.0.0.0/24",  # protocol assignments, with another cloud's metadata service
    "168.63.129.16/32",  # Azure's platform services
    "198.18.0.0/15",  # for benchmarks, and so used by virtual machines and proxies
    "224.0.0.0/3",  # multicast, reserved and broadcast
)


def blocked_networks(allowed: Iterable[IPv4Network]) -> list[IPv4Network]:
    """Return the networks to block. A LAN may have public addresses, so this machine's own networks count too."""
    networks = list(collapse_addresses([*map(IPv4Network, _NOT_THE_INTERNET), *_attached()]))
    for hole in allowed:
        networks = [rest for network in networks for rest in _without(network, hole)]
    return networks


def _attached() -> Iterator[IPv4Network]:
    for addresses in psutil.net_if_addrs().values():
        for each in addresses:
            if each.family == socket.AF_INET and not each.address.startswith("127."):
                yield IPv4Network(f"{each.address}/{each.netmask or 32}", strict=False)


def _without(network: IPv4Network, hole: IPv4Network) -> Iterable[IPv4Network]:
    if network.subnet_of(hole):
        return ()
    return network.address_exclude(hole) if hole.subnet_of(network) else (network,)
