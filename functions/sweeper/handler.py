"""The sweeper: pushes on overdue work once a minute, and reports each alarm that changes its state."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from threadcrew.app.sweeper import sweep
from threadcrew.engines.aws import alarms
from threadcrew.engines.aws.bootstrap import in_lambda

deployment = in_lambda()


def handle(event: dict[str, Any], context: LambdaContext) -> None:
    if event.get("detail-type") == alarms.STATE_CHANGE:
        return alarms.handle(deployment, event["detail"])
    return sweep(deployment, lambda: context.get_remaining_time_in_millis() / 1000)
