"""Raises alarms from the log's records, as CloudWatch does on AWS."""

import logging
import time

from threadcrew.app import alarms
from threadcrew.deployment import Deployment
from threadcrew.domain.alarms import Name

_PERIOD_S = 300


class LogWatch(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._seen_at: dict[Name, float] = {"Errors": 0, "Undeliverable": 0}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR:
            self._seen_at["Errors"] = record.created
        if getattr(record, "event", None) == "undeliverable":
            self._seen_at["Undeliverable"] = record.created
        return True

    def report(self, deployment: Deployment) -> None:
        for name, seen_at in self._seen_at.items():
            alarms.report(deployment, name, has_cause=time.time() < seen_at + _PERIOD_S)
