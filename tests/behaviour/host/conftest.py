"""The host's program is tested against the same simulation as the deployment's side of hosts."""

from tests.behaviour.features.hosts.conftest import away, configure, host, program, publish  # noqa: F401
