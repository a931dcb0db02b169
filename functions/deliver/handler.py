"""Handles `FlushOutbox` signals from the queue, one at a time so that no conversation waits for another."""

from typing import Any

import msgspec
from aws_lambda_powertools.utilities.typing import LambdaContext

from threadcrew.delivery.outbox import flush_outbox
from threadcrew.domain.task.effects import FlushOutbox
from threadcrew.engines.aws.bootstrap import in_lambda

deployment = in_lambda(needs=("secretsmanager",))


def handle(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    (flush,) = event["Records"]
    signal = msgspec.json.decode(flush["body"], type=FlushOutbox)
    spent = flush_outbox(
        deployment, signal, flush["receiptHandle"], lambda: context.get_remaining_time_in_millis() / 1000
    )
    return {"batchItemFailures": [] if spent else [{"itemIdentifier": flush["messageId"]}]}
