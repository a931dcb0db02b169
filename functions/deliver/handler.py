"""Nudges from the outbox queue. They come one at a time, so that no conversation waits for another."""

from typing import Any

import msgspec
from aws_lambda_powertools.utilities.typing import LambdaContext

from threadcrew.delivery.outbox import handle_nudge
from threadcrew.domain.task.effects import Nudge
from threadcrew.engines.aws.bootstrap import in_lambda

deployment = in_lambda(needs=("secretsmanager",))


def handle(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    (nudge,) = event["Records"]
    spent = handle_nudge(
        deployment,
        msgspec.json.decode(nudge["body"], type=Nudge),
        nudge["receiptHandle"],
        lambda: context.get_remaining_time_in_millis() / 1000,
    )
    return {"batchItemFailures": [] if spent else [{"itemIdentifier": nudge["messageId"]}]}
