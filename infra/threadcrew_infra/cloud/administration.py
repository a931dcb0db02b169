"""The administration of a stack on AWS, or on its emulators."""

import json
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from logging.handlers import BufferingHandler
from typing import Any, Protocol

import msgspec
from botocore.exceptions import BotoCoreError, ClientError

from threadcrew.domain.bots.trials import Trial
from threadcrew.engines.aws.archive import DynamoArchive
from threadcrew.engines.aws.bootstrap import on_aws
from threadcrew.log import log
from threadcrew_infra.administration import Administration, LogLine, logging_to
from threadcrew_infra.cloud.stacks import Stacks
from threadcrew_infra.problem import Problem

_RESOURCES = {
    "TABLE": "Table",
    "BUCKET": "Bucket",
    "OUTBOX_QUEUE": "Outbox",
    "WAKE_QUEUE": "WakeBuffer",
    "STATE_MACHINE": "StateMachine",
    "MODEL_FUNCTION": "ModelFunction",
    "PLATFORM_WORKER_FUNCTION": "CourierFunction",
    "INSTALLATION_WORKER_FUNCTION": "StewardFunction",
    "PLATFORM_KEY": "PlatformKey",
    "MODEL_KEYS": "ModelKeys",
    "HOST_KEYS": "HostKeys",
}


class Aws(Protocol):
    def client(self, service: str, url: str | None = None) -> Any: ...


class AwsAdministration(Administration):
    def __init__(self, aws: Aws, name: str, *, local_urls: tuple[str, str] | None = None, option: str = "") -> None:
        """`local_urls` are the addresses of the web chat and the previews, for a stack on the emulators."""
        self.aws, self._clients = aws, dict[str, Any]()
        stacks = Stacks(aws.client("cloudformation"), name)
        self.stack = stacks.existing()
        if not self.stack.outputs:
            raise Problem(f"{name} is not deployed ({self.stack.status}). Run `threadcrew deploy --stack {name}`.")
        self.resources = stacks.resources()
        self._variables = {name: self.resources[id_] for name, id_ in _RESOURCES.items()}
        if alias := self.resources.get("ModelAlias"):  # with SnapStart
            self._variables["MODEL_FUNCTION"] = alias
        deployment = on_aws(self, self._variables)
        urls = local_urls or (self.stack.outputs["Url"], self.stack.outputs["PreviewUrl"])
        super().__init__(name, deployment, *urls, option=option)
        self.is_local = self.is_emulated = local_urls is not None
        self.has_listener = bool(self.stack.parameters.get("ListenerImage"))
        self.log_place = f"the log group {self.resources['Logs']}"

    def __getitem__(self, service: str) -> Any:
        if service not in self._clients:
            url = self.stack.outputs["SocketControlUrl"] if service == "apigatewaymanagementapi" else None
            self._clients[service] = self.aws.client(service, url)
        return self._clients[service]

    def archive(self) -> DynamoArchive:
        return DynamoArchive(self, self.resources["Table"], self.resources["Bucket"])

    def write_secret(self, name: str, value: str) -> None:
        self["secretsmanager"].put_secret_value(SecretId=self.resources[_RESOURCES[name]], SecretString=value)

    def refresh(self) -> str:
        return "Running functions have it within a minute."

    def try_model(self, name: str) -> Trial:
        request = {"FunctionName": self._variables["MODEL_FUNCTION"], "Payload": json.dumps({"try_model": name})}
        outcome = json.load((reply := self["lambda"].invoke(**request))["Payload"])
        if "FunctionError" in reply:
            fix = f"See {self.log_place}, and run {self.command('deploy')}."
            raise Problem(f"the model function failed with {outcome.get('errorType')}. {fix}")
        return msgspec.convert(outcome, Trial)

    def logged(self, words: str, since: float) -> Iterator[LogLine]:
        """In a shared log group, Lambda names a stream `YYYY/MM/DD/FUNCTION[VERSION]ID`."""
        search = {"logGroupName": self.resources["Logs"], "filterPattern": f'"{words}"', "startTime": int(since * 1000)}
        logical_ids = {physical: logical for logical, physical in self.resources.items()}
        for event in self["logs"].get_paginator("filter_log_events").paginate(**search).search("events[]"):
            function = event["logStreamName"].partition("[")[0].rpartition("/")[2]
            yield LogLine(event["timestamp"] / 1000, event["message"], logical_ids.get(function, ""))

    def stuck_conversations(self) -> Iterator[str]:
        """Empties the dead-letter queue. Its messages only name conversations, whose posts are still in the table."""
        for body, delete in self._dead_letters("OutboxDeadLetters"):
            yield body["conversation"]
            delete()

    def retry_events(self) -> Iterator[bool]:
        """An event that fails again stays in its queue."""
        for body, delete in self._dead_letters("EventDeadLetters"):
            request = {"FunctionName": self.resources["HooksFunction"], "Payload": json.dumps(body["requestPayload"])}
            if is_stored := "FunctionError" not in self["lambda"].invoke(**request):
                delete()
            yield is_stored

    def _dead_letters(self, name: str) -> Iterator[tuple[Any, Callable[[], object]]]:
        """Each message of a queue once, with what deletes it. A stack of an earlier release may lack the queue."""
        if (queue := self.resources.get(name)) is None:
            return
        sqs, seen = self["sqs"], set[str]()
        # Without a wait, SQS asks only some of its servers and may find nothing.
        receive = partial(sqs.receive_message, QueueUrl=queue, MaxNumberOfMessages=10, WaitTimeSeconds=1)
        while batch := [each for each in receive().get("Messages", ()) if each["MessageId"] not in seen]:
            for letter in batch:
                seen.add(letter["MessageId"])
                delete = partial(sqs.delete_message, QueueUrl=queue, ReceiptHandle=letter["ReceiptHandle"])
                yield json.loads(letter["Body"]), delete

    @contextmanager
    def logging(self) -> Iterator[None]:
        buffer, as_line = BufferingHandler(capacity=10_000), log.registered_formatter.format
        try:
            with logging_to(buffer):
                yield
        finally:
            events = [{"timestamp": int(r.created * 1000), "message": as_line(r)} for r in buffer.buffer]
            where = {"logGroupName": self.resources["Logs"], "logStreamName": f"command/{uuid.uuid4().hex}"}
            if events:
                with suppress(BotoCoreError, ClientError):  # the table has the audit events too
                    self["logs"].create_log_stream(**where)
                    self["logs"].put_log_events(**where, logEvents=events)
