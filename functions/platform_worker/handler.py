"""Fetches files and history, takes in albums, deferred messages and scheduled runs, and sends peer messages."""

import time
from typing import Any

import msgspec
from aws_lambda_powertools.utilities.typing import LambdaContext

from threadcrew.app.platform_worker import handler
from threadcrew.engines.aws.bootstrap import in_lambda

deployment = in_lambda(needs=("secretsmanager", "stepfunctions", "s3"))


def handle(event: dict[str, Any], context: LambdaContext) -> object:
    call = msgspec.convert(event, handler.WorkerCall)
    reply = handler.handle(deployment, call, lambda: context.get_remaining_time_in_millis() / 1000, time.sleep)
    return msgspec.to_builtins(reply)
