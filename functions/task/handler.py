"""The state machine's tasks."""

from typing import Any

from threadcrew.engines.aws.wiring import in_lambda
from threadcrew.running import execution

deployment = in_lambda(needs=("apigatewaymanagementapi", "lambda", "stepfunctions", "sqs"))


def handle(event: dict[str, Any], _context: object) -> dict[str, Any]:
    return execution.handle(deployment, event)
