"""OAuth, OpenID Connect, the half-hourly check of each installation, and clearing up after an ending."""

from typing import Any

from threadcrew.app.installation_worker import handler
from threadcrew.engines.aws.bootstrap import in_lambda

deployment = in_lambda(needs=("secretsmanager",))


def handle(event: dict[str, Any], _context: object) -> dict[str, Any] | None:
    return handler.handle(deployment, event)
