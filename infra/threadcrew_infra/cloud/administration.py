"""The administration of a stack on AWS, or on its emulators."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import BufferingHandler
from typing import Any, Protocol

import msgspec
from botocore.exceptions import BotoCoreError, ClientError

from threadcrew.domain.bots.trials import Trial
from threadcrew.engines.aws.archive import DynamoArchive
from threadcrew.engines.aws.bootstrap import on_aws
from threadcrew.log import log
from threadcrew_infra.administration import Administration, logging_to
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
        deployment = on_aws(self, {name: self.resources[id_] for name, id_ in _RESOURCES.items()})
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
        request = {"FunctionName": self.resources["ModelFunction"], "Payload": json.dumps({"try_model": name})}
        outcome = json.load((reply := self["lambda"].invoke(**request))["Payload"])
        if "FunctionError" in reply:
            fix = f"See {self.log_place}, and run {self.command('deploy')}."
            raise Problem(f"the model function failed with {outcome.get('errorType')}. {fix}")
        return msgspec.convert(outcome, Trial)

    def has_logged(self, message: str, since: float) -> bool:
        search = {
            "logGroupName": self.resources["Logs"],
            "filterPattern": f'"{message}"',
            "startTime": int(since * 1000),
        }
        return any(self["logs"].get_paginator("filter_log_events").paginate(**search).search("events[]"))

    def stuck_conversations(self) -> Iterator[str]:
        """Empties the dead-letter queue. Its messages only name conversations, whose posts are still in the table."""
        sqs, queue = self["sqs"], self.resources["OutboxDeadLetters"]
        # Without a wait, SQS asks only some of its servers and may find nothing.
        while batch := sqs.receive_message(QueueUrl=queue, MaxNumberOfMessages=10, WaitTimeSeconds=1).get("Messages"):
            for dead_letter in batch:
                yield json.loads(dead_letter["Body"])["conversation"]
                sqs.delete_message(QueueUrl=queue, ReceiptHandle=dead_letter["ReceiptHandle"])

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
