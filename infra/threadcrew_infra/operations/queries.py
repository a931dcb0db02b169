"""The saved queries. CloudWatch Logs Insights runs them on AWS, and the template has their text.

The emulator has no Insights to speak of, so for a local stack they are worked out from the table's audit events.
"""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from math import ceil
from typing import Any

from msgspec import structs

from threadcrew.domain.audit import AuditEvent
from threadcrew_infra.problem import Problem

Row = dict[str, Any]

ANY_TASK = "TASK_ID"
_MOST_ROWS = 10_000
_TIMES = {"times": ("count", "event")}


@dataclass(frozen=True)
class Query:
    events: tuple[str, ...]
    """The events to select. An empty tuple selects every event of one task."""
    fields: tuple[str, ...]
    sort: str
    totals: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The aggregates by name, each `count` or `sum` of a field. With any, the rows are grouped by `fields`."""

    def text(self, task: str = ANY_TASK) -> str:
        events = ", ".join(f'"{event}"' for event in self.events)
        totals = ", ".join(f"{function}({of}) as {name}" for name, (function, of) in self.totals.items())
        stages = (
            f"filter event in [{events}]" if events else f'filter task = "{task}" and ispresent(event)',
            f"stats {totals} by {', '.join(self.fields)}" if totals else f"fields {', '.join(self.fields)}",
            f"sort {self.sort} {'desc' if events else 'asc'}",
        )
        return " | ".join(stages)

    def over(self, events: Iterable[AuditEvent], task: str) -> list[Row]:
        chosen = (event for event in events if event.event in self.events or (not self.events and event.task == task))
        lines = [structs.asdict(event) | {"@timestamp": _in_utc(event.at)} for event in chosen]
        rows = self._totalled(lines) if self.totals else [{name: line[name] for name in self.fields} for line in lines]
        return sorted(rows, key=lambda row: row[self.sort] or 0, reverse=bool(self.events))

    def _totalled(self, lines: list[Row]) -> list[Row]:
        groups = defaultdict(list)
        for line in lines:
            groups[tuple((name, line[name]) for name in self.fields)].append(line)
        return [
            dict(key) | {name: _total(group, *total) for name, total in self.totals.items()}
            for key, group in groups.items()
        ]


QUERIES = {
    "task-story": Query((), ("@timestamp", "event", "actor", "bot", "attempt", "reason"), "@timestamp"),
    "refusals": Query(("refused",), ("reason", "author"), "times", _TIMES),
    "retries-and-timeouts": Query(
        ("retried", "failed", "reminded", "paused", "recovered"), ("event", "reason", "bot"), "times", _TIMES
    ),
    "approvals-by-person": Query(
        ("approval_approved", "approval_allowed", "approval_denied"), ("actor", "event"), "times", _TIMES
    ),
    "slowest-steps": Query(("returned",), ("@timestamp", "task", "bot", "seconds"), "seconds"),
    "spend-by-bot": Query(
        ("charged",),
        ("bot",),
        "total_dollars",
        {
            "attempts": ("count", "event"),
            "priced": ("count", "dollars"),
            "total_tokens": ("sum", "tokens"),
            "total_dollars": ("sum", "dollars"),
        },
    ),
    "failed-deliveries": Query(
        ("undeliverable", "delivery_postponed"), ("@timestamp", "event", "task", "conversation", "reason"), "@timestamp"
    ),
}


def in_insights(logs: Any, log_group: str, text: str, since: float, until: float, limit: int) -> list[Row]:
    times = {"startTime": int(since), "endTime": ceil(until)}
    started = logs.start_query(logGroupName=log_group, queryString=text, limit=min(limit, _MOST_ROWS), **times)
    while (reply := logs.get_query_results(queryId=started["queryId"]))["status"] in ("Scheduled", "Running"):
        time.sleep(0.5)
    if reply["status"] != "Complete":
        raise Problem(f"The query ended as {reply['status']}. Try a shorter time, with --since.")
    return [{cell["field"]: cell["value"] for cell in row if cell["field"] != "@ptr"} for row in reply["results"]]


def _total(lines: list[Row], function: str, of: str) -> float | None:
    values = [line[of] for line in lines if line[of] is not None]
    return len(values) if function == "count" else round(sum(values), 6) if values else None


def _in_utc(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%d %H:%M:%S.%f")
