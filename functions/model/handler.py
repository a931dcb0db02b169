"""One attempt of one step, invoked asynchronously. Or a trial of a model, for `threadcrew doctor`."""

from typing import Any

import msgspec
from aws_lambda_powertools.utilities.typing import LambdaContext

from threadcrew.bots.worker import Worker
from threadcrew.deployment import Deployment

worker = Worker(Deployment.from_environment(needs=("secretsmanager", "stepfunctions")))


def handle(event: dict[str, Any], context: LambdaContext) -> object:
    if "try_model" in event:
        return msgspec.to_builtins(worker.try_model(event["try_model"]))
    worker.run(event["task"], event["attempt"], lambda: context.get_remaining_time_in_millis() / 1000)
    return None
