"""Finds out why a request has failed or stalled, from the stack's log and its queues."""

import json
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from threadcrew_infra.administration import Administration, LogLine
from threadcrew_infra.cloud.administration import AwsAdministration
from threadcrew_infra.operations import aws_checks

T = TypeVar("T")

_CLOCKS_DIFFER_S = 300
"""AWS refuses the requests of a machine whose clock is further off."""
_LOG_LAGS_S = 15
_DENIAL = re.compile(r"(?:-(\w+Role)-\S+ )?is not authorized to perform: ([\w-]+:\w+)")


class Fault(Exception):
    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause)
        self.cause, self.remedy = cause, remedy


def awaited(look: Callable[[], T | None], seconds: float) -> T | None:
    """Polls until `look` gives something, or the time is up."""
    deadline, pause = time.monotonic() + seconds, 0.1
    while not (found := look()) and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(pause * 1.5, 1)
    return found


class LogWatch:
    """Follows the log's lines that have some words. It tells new lines from old without comparing two clocks."""

    def __init__(self, stack: Administration, words: str) -> None:
        self._stack, self._words, self._since = stack, words, time.time() - _CLOCKS_DIFFER_S
        self._seen = set(stack.logged(words, self._since))
        self.lag_s = 1 if stack.is_local else _LOG_LAGS_S

    def new(self) -> list[LogLine]:
        """The lines that have appeared since the last call."""
        lines = [line for line in self._stack.logged(self._words, self._since) if line not in self._seen]
        self._seen.update(lines)
        return lines


def fields_of(line: LogLine) -> dict[str, Any]:
    """The fields of one of our own lines. Lambda's lines have none."""
    with suppress(ValueError):
        if isinstance(fields := json.loads(line.text), dict):
            return fields
    return {}


class Causes:
    def __init__(self, stack: Administration) -> None:
        self._stack = stack
        self._denials, self._errors = LogWatch(stack, "is not authorized to perform"), LogWatch(stack, "ERROR")
        self.denied: list[Fault] = []
        """Every missing permission that has been logged so far."""

    def outbox_fault(self) -> Fault | None:
        found = isinstance(self._stack, AwsAdministration) and aws_checks.queue_fault(self._stack, "Outbox")
        return Fault(f"nothing can be posted, because {found.detail}", found.fix) if found else None

    def new_denials(self) -> list[Fault]:
        named = {found.groups() for line in self._denials.new() for found in _DENIAL.finditer(line.text)}
        remedy = (
            "Give the role the policies that template.yaml has for it: CloudFormation's drift detection shows what "
            "differs. If nothing does, a service control policy or a permissions boundary forbids the action."
        )
        faults = [Fault(f"{role or 'a role'} lacks the permission {action}", remedy) for role, action in named]
        self.denied += faults
        return faults

    def explained(self, symptom: str, remedy: str = "") -> Fault:
        """A fault with the cause that the log gives. `remedy` is for when it gives no missing permission."""
        errors = awaited(self._errors.new, self._errors.lag_s)
        if denials := self.new_denials():
            return Fault(f"{symptom}: {'; '.join(sorted(each.cause for each in denials))}", denials[0].remedy)
        remedy = remedy or f"Read the errors in {self._stack.log_place}, and look them up under Errors in the runbook."
        return Fault(f"{symptom}. The log says: {_gist(errors[0])}" if errors else symptom, remedy)


def _gist(line: LogLine) -> str:
    if fields := fields_of(line):
        error = str(fields.get("exception", "")).rpartition("\n")[2]
        return f"{fields.get('message')}{f' ({error})' if error else ''}"[:300]
    return line.text.splitlines()[0][:300]
