"""The sandbox that a host should find on this machine. A container may forbid namespaces, or have no /dev/net/tun.

It is worked out without the host's code, so that a fault there does not pass for a limit of the machine.
"""

import subprocess
from functools import cache

WHOLE, SHARED_NETWORK, NONE = "bubblewrap", "bubblewrap (shared network)", ""


@cache
def best():
    if not _succeeds("bwrap --unshare-all --share-net --unshare-user --ro-bind / / --proc /proc --dev /dev true"):
        return NONE
    own_network = "bwrap --unshare-user --unshare-net --dev-bind / / sh -c ': <> /dev/net/tun'"
    return WHOLE if _succeeds(f"slirp4netns --version && nsenter --version && {own_network}") else SHARED_NETWORK


def waiver():
    """What a host's `builder` needs on this machine."""
    return {} if best() == WHOLE else {"require_sandbox": False}


def _succeeds(command):
    return subprocess.run(command, shell=True, capture_output=True).returncode == 0
