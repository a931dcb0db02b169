"""References from the wake buffer, one at a time."""

import os
from typing import Any

import msgspec

from threadcrew.domain.changes import Summon
from threadcrew.engines.aws.clients import BotocoreClients
from threadcrew.engines.aws.wiring import on_aws
from threadcrew.hosts.switches import Switches
from threadcrew.hosts.waking import handle_summons

clients = BotocoreClients()
deployment = on_aws(clients, os.environ)
switch = Switches(deployment, lambda: clients["ec2"], os.environ["STACK"])


def handle(event: dict[str, Any], _context: object) -> dict[str, Any]:
    (record,) = event["Records"]
    summon = msgspec.json.decode(record["body"], type=Summon)
    spent = handle_summons(deployment, switch, summon, record["receiptHandle"])
    return {"batchItemFailures": [] if spent else [{"itemIdentifier": record["messageId"]}]}
