"""The model function: runs an attempt, writes a summary or indexes knowledge, all asynchronously, or tries a model."""

from typing import Any

from threadcrew.engines.aws.initialisation import initialising, is_for_a_snapshot, per_environment

with initialising():
    import msgspec
    from aws_lambda_powertools.utilities.typing import LambdaContext

    from threadcrew.app import preloading
    from threadcrew.app.model_worker import Worker
    from threadcrew.domain.task.effects import CheckServer, StartInWorker
    from threadcrew.engines.aws.bootstrap import in_lambda

    deployment = per_environment(lambda: in_lambda(needs=("secretsmanager", "sqs")))
    own_worker = per_environment(lambda: Worker(deployment()))
    if is_for_a_snapshot():
        preloading.for_every_provider()
    else:
        preloading.for_models(deployment())


def handle(event: dict[str, Any], context: LambdaContext) -> object:
    worker = own_worker()
    if "try_model" in event:
        return msgspec.to_builtins(worker.try_model(event["try_model"]))

    def seconds_left() -> float:
        return context.get_remaining_time_in_millis() / 1000

    if "conversation" in event:
        worker.summarise(event["conversation"], seconds_left)
    elif event.get("type") == "start":
        worker.handle(StartInWorker(event["task"], event["run"]), seconds_left)
    elif event.get("type") == "check_server":
        worker.handle(CheckServer(event["server"]), seconds_left)
    elif event.get("type") == "index_knowledge":
        worker.index_knowledge(seconds_left)
    else:
        worker.run(event["task"], event["attempt"], seconds_left)
    return None
