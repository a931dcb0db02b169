"""Reads the EventBridge event that says that one of the stack's CloudWatch alarms has changed state."""

from collections.abc import Mapping
from typing import Any

import msgspec

from threadcrew.app import alarms
from threadcrew.deployment import Deployment
from threadcrew.domain.alarms import Name

STATE_CHANGE = "CloudWatch Alarm State Change"


def handle(deployment: Deployment, detail: Mapping[str, Any]) -> None:
    name: Name = msgspec.convert(detail["alarmName"].rpartition("-")[2], Name)
    is_of_a_new_stack = name == "SweeperSilent" and detail["previousState"]["value"] == "INSUFFICIENT_DATA"
    alarms.report(deployment, name, has_cause=detail["state"]["value"] == "ALARM" and not is_of_a_new_stack)
