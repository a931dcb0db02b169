"""Carries signals to Step Functions, Lambda, SQS and the sockets."""

import hashlib
import json
import uuid
from collections.abc import Mapping
from typing import Any

import msgspec

from threadcrew.domain.connections.access import ListTools, RequestAccess
from threadcrew.domain.record import Record
from threadcrew.domain.task.effects import (
    ForDeliver,
    ForSockets,
    PlatformCall,
    Signal,
    Start,
    StartInWorker,
    Wake,
    WakeHost,
)
from threadcrew.engines.aws.clients import Clients, ignoring
from threadcrew.engines.aws.sockets import GatewaySockets
from threadcrew.engines.routing import worker_for
from threadcrew.ports import tell

_NOTHING_LEFT_TO_DO = {"ExecutionAlreadyExists", "InvalidToken", "TaskDoesNotExist", "TaskTimedOut"}


class AwsSignals:
    def __init__(self, clients: Clients, environment: Mapping[str, str]) -> None:
        self._clients = clients
        self._environment = environment

    @ignoring(*_NOTHING_LEFT_TO_DO)
    def send(self, signal: Signal) -> None:
        match signal:
            case StartInWorker() if "MODEL_FUNCTION" in self._environment:
                self._invoke("MODEL_FUNCTION", signal)
            case Start(task, run):
                self._clients["stepfunctions"].start_execution(
                    stateMachineArn=self._environment["STATE_MACHINE"],
                    name=f"{task}-{run}",
                    input=json.dumps({"task": task, "run": run}),
                )
            case Wake(token, move):
                self._clients["stepfunctions"].send_task_success(taskToken=token, output=json.dumps({"move": move}))
            case _ if worker := worker_for(signal):
                self._invoke(f"{worker.upper()}_FUNCTION", signal)
            case _ if isinstance(signal, ForDeliver):
                group = hashlib.sha256(signal.conversation.encode()).hexdigest()  # SQS allows 128 ASCII characters
                self._clients["sqs"].send_message(
                    QueueUrl=self._environment["OUTBOX_QUEUE"],
                    MessageBody=msgspec.json.encode(signal).decode(),
                    MessageGroupId=group,
                    MessageDeduplicationId=uuid.uuid4().hex,
                )
            case WakeHost(host, task, attempt, after_s):
                self._clients["sqs"].send_message(
                    QueueUrl=self._environment["WAKE_QUEUE"],
                    MessageBody=json.dumps({"host": host, "task": task, "attempt": attempt}),
                    DelaySeconds=min(after_s, 60),
                )
            case _ if isinstance(signal, ForSockets):
                tell(GatewaySockets(self._clients), signal)

    def repeat(self, signal: ForDeliver | WakeHost, receipt: str, after_s: int) -> None:
        queue = self._environment["OUTBOX_QUEUE" if isinstance(signal, ForDeliver) else "WAKE_QUEUE"]
        self._clients["sqs"].change_message_visibility(QueueUrl=queue, ReceiptHandle=receipt, VisibilityTimeout=after_s)

    def call_platform_worker(self, call: PlatformCall) -> bytes:
        return self._call("PLATFORM_WORKER_FUNCTION", call)

    def call_connection_worker(self, call: RequestAccess | ListTools) -> bytes:
        return self._call("CONNECTION_WORKER_FUNCTION", call)

    def _call(self, function: str, call: Record) -> bytes:
        reply: bytes = self._invoke(function, call, "RequestResponse")["Payload"].read()
        return reply

    def _invoke(self, function: str, event: Record, how: str = "Event") -> Any:
        name, payload = self._environment[function], msgspec.json.encode(event)
        return self._clients["lambda"].invoke(FunctionName=name, InvocationType=how, Payload=payload)
