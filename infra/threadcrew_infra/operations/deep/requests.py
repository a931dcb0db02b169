"""Sends a request through the API, follows its task to the posted answer, and says where it has stopped otherwise."""

import time
import uuid
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from threadcrew.domain.audit import AuditEvent
from threadcrew_infra.administration import Administration
from threadcrew_infra.api import Api
from threadcrew_infra.operations.deep.causes import Causes, Fault, awaited
from threadcrew_infra.operations.deep.scratch import Scratch

_FAILURES = ("failed", "retried")
_MOST_FAILURES = 2
"""A provider's outage is retried for hours, which says no more than its first failures."""
_IN_THE_STACK = ("reason.internal", "reason.worker_lost", "reason.never_started")


class Answered(NamedTuple):
    events: list[AuditEvent]
    text: str
    has_used_a_tool: bool
    lacks_report: bool
    seconds: float
    """From the sending of the request to the posting of its last answer."""

    def named(self, event: str) -> list[AuditEvent]:
        return [each for each in self.events if each.event == event]


class StepFailed(Fault):
    """A bot's step has failed, as this event records."""

    def __init__(self, event: AuditEvent, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.event = event


class Unposted(Fault):
    """The bots have answered, and the answer is still in the outbox."""


class Asker:
    def __init__(self, stack: Administration, api: Api, scratch: Scratch, causes: Causes, wait_s: float) -> None:
        self._stack, self._api, self._scratch, self._causes, self._wait_s = stack, api, scratch, causes, wait_s

    @property
    def room(self) -> str:
        return f"/rooms/{self._scratch.room(self._api)}"

    def say(self, text: str, thread: str = "", files: Sequence[str] = ()) -> Any:
        body = {"client_id": uuid.uuid4().hex, "text": text, "thread": thread, "files": files}
        return self._api.call("POST", f"{self.room}/messages", json=body)

    def ask(self, text: str) -> Answered:
        sent_at = time.monotonic()
        request = self.say(text, self._scratch.thread())
        return self.answer_to(request, time.monotonic() - sent_at)

    def answer_to(self, request: Any, sending_s: float = 0) -> Answered:
        """Waits for the answer, or raises `Fault`."""
        task, no_outbox = f"/tasks/{request['task']}", self._causes.outbox_fault()

        def settled() -> Any:
            story = self._api.call("GET", task)
            state, failures = story["task"]["state"], sum(each["event"] in _FAILURES for each in story["events"])
            if state == "done":
                # The task's state is read before its events, and those before its posts.
                return (no_outbox or not story["unsent_posts"]) and self._api.call("GET", task)
            return (state not in ("waiting", "running") or failures >= _MOST_FAILURES) and story

        story = awaited(settled, self._wait_s) or self._api.call("GET", task)
        events = msgspec.convert(story["events"], list[AuditEvent])
        if story["task"]["state"] != "done":
            raise self._why_unfinished(story["task"], events)
        if story["unsent_posts"]:
            fault = no_outbox or self._causes.explained(f"the answer was not posted within {self._wait_s:g} s")
            raise Unposted(fault.cause, fault.remedy)
        if any(each.event == "recovered" for each in events):
            raise self._causes.explained("the request was stuck until the sweeper restarted it")
        page = self._api.call("GET", f"{self.room}/messages")["messages"]
        answers = [each for each in page if each["task"] == request["task"] and each["sender"]["kind"] == "bot"]
        if not answers:
            raise self._causes.explained("the task has ended, and its room shows no answer")
        posted_at = max(each.at for each in events if each.event in ("accepted", "delivered"))
        text, seconds = "\n".join(each["text"] for each in answers), sending_s + posted_at - events[0].at
        return Answered(events, text, bool(story["tool_calls"]), story["task"]["lacks_report"], seconds)

    def _why_unfinished(self, task: Any, events: list[AuditEvent]) -> Fault:
        last = next((each for each in reversed(events) if each.event in _FAILURES), events[-1])
        if not task["reason"] or last.event not in (*_FAILURES, "paused", "refused"):
            return self._why_stalled(events)
        cause, _, remedy = task["reason"].partition(". An owner ")
        if last.reason in _IN_THE_STACK:
            return self._causes.explained(cause)
        if remedy:
            return StepFailed(last, cause, f"An owner {remedy.partition('. ')[0].partition(', and the task')[0]}.")
        return StepFailed(last, cause, "")

    def _why_stalled(self, events: list[AuditEvent]) -> Fault:
        seen, late = {each.event for each in events}, f"within {self._wait_s:g} s"
        if not seen & {"dispatched", "gathering"}:
            remedy = f"See the runbook's FailedExecutions, and the errors in {self._stack.log_place}."
            return self._causes.explained(f"the task was stored, and no step began {late}", remedy)
        if events[-1].event in ("returned", "accepted", "charged"):
            remedy = f"See the runbook's FailedExecutions, and the errors in {self._stack.log_place}."
            return self._causes.explained(f"a step has ended, and the state machine did not go on {late}", remedy)
        remedy = "If the model is slow, give a longer --wait. Otherwise check that its server can be reached."
        return self._causes.explained(f"a step began, and did not end {late}", remedy)
