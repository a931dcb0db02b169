"""The platforms' webhooks, and the health check."""

import gc

# Nearly all that a cold start allocates lives as long as the process, so looking through it for garbage is waste.
gc.disable()

from typing import Any

from threadcrew.engines.aws.bootstrap import in_lambda
from threadcrew.intake.webhooks import handle_request

deployment = in_lambda(needs=("secretsmanager", "lambda", "sqs"))

gc.freeze()
gc.enable()


def handle(event: dict[str, Any], _context: object) -> dict[str, Any]:
    return handle_request(deployment, event)
