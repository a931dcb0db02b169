"""OAuth, OpenID Connect, the half-hourly check of each installation, and clearing up after an ending."""

from typing import Any

from threadcrew.engines.aws.wiring import in_lambda
from threadcrew.steward import calls

deployment = in_lambda(needs=("secretsmanager",))


def handle(event: dict[str, Any], _context: object) -> dict[str, Any] | None:
    return calls.handle(deployment, event)
