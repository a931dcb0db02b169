"""The state machine's tasks."""

from typing import Any

from threadcrew.engines.aws.initialisation import initialising

with initialising():
    from threadcrew.app import execution
    from threadcrew.engines.aws.bootstrap import in_lambda

    deployment = in_lambda(needs=("apigatewaymanagementapi", "lambda", "stepfunctions", "sqs"))


def handle(event: dict[str, Any], _context: object) -> dict[str, Any]:
    return execution.handle(deployment, event)
