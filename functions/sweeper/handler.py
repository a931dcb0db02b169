"""Runs once a minute."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from threadcrew.engines.aws.wiring import in_lambda
from threadcrew.running.sweeper import sweep

deployment = in_lambda()


def handle(_event: object, context: LambdaContext) -> None:
    sweep(deployment, lambda: context.get_remaining_time_in_millis() / 1000)
