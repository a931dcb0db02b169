"""Handles the outbox queue's signals, one at a time so that no conversation waits for another."""

from typing import Any

from threadcrew.engines.aws.initialisation import initialising

with initialising():
    import msgspec
    from aws_lambda_powertools.utilities.typing import LambdaContext

    from threadcrew.app import deliver, preloading
    from threadcrew.domain.task.effects import Advance, FlushOutbox
    from threadcrew.engines.aws.bootstrap import in_lambda

    deployment = in_lambda(needs=("secretsmanager",))
    preloading.for_posts(deployment)


def handle(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    (flush,) = event["Records"]
    body = msgspec.json.decode(flush["body"])
    signal = msgspec.convert(body, Advance) if "type" in body else msgspec.convert(body, FlushOutbox)
    spent = deliver.handle(
        deployment, signal, flush["receiptHandle"], lambda: context.get_remaining_time_in_millis() / 1000
    )
    return {"batchItemFailures": [] if spent else [{"itemIdentifier": flush["messageId"]}]}
