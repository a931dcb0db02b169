"""Wakes a sleeping host. It takes `WakeHost` signals from the wake buffer, one at a time."""

import os
from typing import Any

import msgspec

from threadcrew.domain.task.effects import WakeHost
from threadcrew.engines.aws.bootstrap import on_aws
from threadcrew.engines.aws.clients import BotocoreClients
from threadcrew.features.hosts.switches import Switches
from threadcrew.features.hosts.wake import wake_hosts

clients = BotocoreClients()
deployment = on_aws(clients, os.environ)
switch = Switches(deployment, lambda: clients["ec2"], os.environ["STACK"])


def handle(event: dict[str, Any], _context: object) -> dict[str, Any]:
    (record,) = event["Records"]
    wake = msgspec.json.decode(record["body"], type=WakeHost)
    spent = wake_hosts(deployment, switch, wake, record["receiptHandle"])
    return {"batchItemFailures": [] if spent else [{"itemIdentifier": record["messageId"]}]}
