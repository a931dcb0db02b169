"""Holds each function of a simulation to its role in the template. The emulators check neither keys nor `states:*`."""

import json
from collections import defaultdict
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from threadcrew.deployment import Deployment
from threadcrew.domain.task.effects import Start
from threadcrew.engines.aws.signals import AwsSignals
from threadcrew.ports import Converter
from threadcrew.store import Store
from threadcrew.store.table import Put
from threadcrew_infra.application import APPLICATION
from threadcrew_infra.emulated.template import read

RESOURCES = read(APPLICATION)["Resources"]
NAMES = {
    "OUTBOX_QUEUE": "Outbox",
    "WAKE_QUEUE": "WakeBuffer",
    "STATE_MACHINE": "-task",
    "MODEL_FUNCTION": "ModelFunction",
    "PLATFORM_WORKER_FUNCTION": "CourierFunction",
    "INSTALLATION_WORKER_FUNCTION": "StewardFunction",
    "CONNECTION_WORKER_FUNCTION": "ConnectionWorkerFunction",
}
ACTIONS = {
    "start_execution": "states:StartExecution",
    "send_task_success": "states:SendTaskSuccess",
    "invoke": "lambda:InvokeFunction",
    "send_message": "sqs:SendMessage",
    "change_message_visibility": "sqs:ChangeMessageVisibility",
    "post_to_connection": "execute-api:ManageConnections",
    "delete_connection": "execute-api:ManageConnections",
}


def logical_id(function, kind="Function"):
    """A logical id is data, so two functions keep those of their earlier names."""
    earlier = {"platform_worker": "Courier", "installation_worker": "Steward"}
    return earlier.get(function, function.title().replace("_", "")) + kind


class Denied(BaseException):
    """No `except Exception` hides it."""


class Grant(NamedTuple):
    action: str
    resource: str
    only: tuple = ("*",)
    excluded: tuple = ()

    def covers(self, action, resource, key):
        is_index = "/index/" in self.resource
        return (
            (self.action, is_index) == (action, "/index/" in resource)
            and (resource in self.resource or self.resource == '"*"')
            and any(fnmatchcase(key, pattern) for pattern in self.only)
            and not any(fnmatchcase(key, pattern) for pattern in self.excluded)
        )


@cache
def grants(function):
    role = RESOURCES[logical_id(function, "Role")]["Properties"]
    policies = role.get("Policies", []) + [RESOURCES[each["Ref"]]["Properties"] for each in role["ManagedPolicyArns"]]

    def listed(value):
        return value if isinstance(value, list) else [value]

    def keys(statement, operator, otherwise):
        return tuple(statement.get("Condition", {}).get(operator, {}).get("dynamodb:LeadingKeys", otherwise))

    return {
        Grant(
            action,
            json.dumps(resource),
            keys(each, "ForAllValues:StringLike", "*"),
            keys(each, "ForAllValues:StringNotLike", ()),
        )
        for policy in policies
        for each in policy["PolicyDocument"]["Statement"]
        for action in listed(each["Action"])
        for resource in listed(each["Resource"])
    }


@cache
def _granting(function, action):
    return [grant for grant in grants(function) if grant.action == action]


class Role:
    """Stands between a function and the simulation's table, signals, converter and secrets."""

    def __init__(self, function, crew):
        self.used = set()
        self._function, self._crew = function, crew
        variables = RESOURCES[logical_id(function)]["Properties"].get("Environment", {}).get("Variables", {})
        self._names = {key: name for key, name in NAMES.items() if key in variables or key != "MODEL_FUNCTION"}
        self._signals = AwsSignals(defaultdict(lambda: _Client(self)), self._names)
        self.deployment = Deployment(
            Store(self), _Blobs(self, crew.blobs), self, self, self._read_secret, lambda: crew.clock(), crew.clock.sleep
        )

    def check(self, action, resource="", key=""):
        covering = {grant for grant in _granting(self._function, action) if grant.covers(action, resource, key)}
        if not covering:
            raise Denied(f"{self._function} may not {action} {resource} {key}")
        self.used |= covering

    def send(self, signal):
        self._signals.send(signal)
        starts_execution = isinstance(signal, Start) and "MODEL_FUNCTION" not in self._names
        self._crew.send(Start(signal.task, signal.run) if starts_execution else signal)

    def repeat(self, signal, receipt, after_s):
        self._signals.repeat(signal, receipt, after_s)
        self._crew.repeat(signal, receipt, after_s)

    def transfers(self, bucket):
        return _Transfers(self, bucket)

    def call_connection_worker(self, call):
        self.check("lambda:InvokeFunction", "ConnectionWorkerFunction")
        return self._crew.call_connection_worker(call)

    def call_platform_worker(self, call):
        self.check("lambda:InvokeFunction", "CourierFunction")
        return self._crew.call_platform_worker(call)

    convert = Converter.convert

    def run(self, job, sources):
        """A presigned URL has the rights of the role that signed it."""
        self.check("lambda:InvokeFunction", "ConverterFunction")
        for action in ("s3:PutObject", "s3:GetObject", "s3:DeleteObject"):
            self.check(action, "/conversions/")
        if any(isinstance(source, str) for source in sources):
            self.check("s3:GetObject", "/files/")
        return self._crew.converter.run(job, sources)

    def get(self, key):
        self.check("dynamodb:GetItem", "Table", key.partition)
        return self._crew.table.get(key)

    def get_many(self, keys):
        if keys:
            self.check("dynamodb:BatchGetItem", "Table")
        return self._crew.table.get_many(keys)

    def get_counts(self, keys):
        self.check("dynamodb:BatchGetItem", "Table")
        return self._crew.table.get_counts(keys)

    def add(self, key, counts):
        self.check("dynamodb:UpdateItem", "Table", key.partition)
        self._crew.table.add(key, counts)

    def write(self, writes):
        for write in writes:
            self.check(
                "dynamodb:PutItem" if isinstance(write, Put) else "dynamodb:DeleteItem", "Table", write.key.partition
            )
        self._crew.table.write(writes)

    def drop_unused_bodies(self, before, turn, since=0):
        self.check("s3:ListBucket", "Bucket")
        self.check("s3:DeleteObject", "/records/")
        return self._crew.table.drop_unused_bodies(before, turn, since)

    def __getattr__(self, query):
        index = {"overdue": "/index/due", "listed": "/index/lists"}.get(query, "Table")
        self.check("dynamodb:Query", index)
        return getattr(self._crew.table, query)

    def _read_secret(self, name):
        self.check("secretsmanager:GetSecretValue", name.title().replace("_", ""))
        return self._crew.secrets[name]


class _Blobs:
    def __init__(self, role, blobs):
        self._role, self._blobs = role, blobs

    def __getattr__(self, operation):
        self._role.check(
            {"write": "s3:PutObject", "delete": "s3:DeleteObject"}.get(operation, "s3:GetObject"), "/files/"
        )
        return getattr(self._blobs, operation)


class _Transfers(_Blobs):
    def __getattr__(self, operation):
        self._role.check(
            {"read": "s3:GetObject", "delete": "s3:DeleteObject"}.get(operation, "s3:PutObject"), "/transfers/"
        )
        return getattr(self._blobs, operation)


class _Client:
    def __init__(self, role):
        self._role = role

    def __getattr__(self, operation):
        def call(**request):
            self._role.check(
                ACTIONS[operation], next((name for name in NAMES.values() if name in request.values()), "")
            )

        return call
