"""Letters from other deployments. It needs no secret to check them."""

from typing import Any

from threadcrew.engines.aws.wiring import in_lambda
from threadcrew.federation import receiving

deployment = in_lambda(needs=("lambda",))


def handle(event: dict[str, Any], _context: object) -> dict[str, Any]:
    return receiving.handle_request(deployment, event)
