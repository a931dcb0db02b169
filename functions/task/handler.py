"""The state machine's tasks. A state that waits sends its token; one that does not is told the next move."""

from typing import Any

from threadcrew.deployment import Deployment
from threadcrew.running import execution

deployment = Deployment.from_environment(needs=("apigatewaymanagementapi", "lambda", "stepfunctions", "sqs"))


def handle(event: dict[str, Any], _context: object) -> dict[str, Any]:
    task, run = event["task"], event["run"]
    if "token" in event:
        execution.wait(deployment, task, run, event["token"], event.get("timeout_s", 0))
        return {}
    move = execution.advance(deployment, task, run, closes="closes" in event)
    return {"move": move.move, "wait_s": move.wait_s}
