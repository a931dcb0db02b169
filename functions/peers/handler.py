"""Receives messages from other deployments. Checking them needs no secret."""

from typing import Any

from threadcrew.engines.aws.bootstrap import in_lambda
from threadcrew.features.federation import inbox

deployment = in_lambda(needs=("lambda",))


def handle(event: dict[str, Any], _context: object) -> dict[str, Any]:
    return inbox.handle_request(deployment, event)
