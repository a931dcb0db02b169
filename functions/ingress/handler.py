"""The platforms' webhooks, and the health check."""

from typing import Any

from threadcrew.engines.aws.initialisation import initialising

with initialising():
    from threadcrew.engines.aws.bootstrap import in_lambda
    from threadcrew.intake.webhooks import handle_request

    deployment = in_lambda(needs=("secretsmanager", "lambda", "sqs"))


def handle(event: dict[str, Any], _context: object) -> dict[str, Any]:
    return handle_request(deployment, event)
