"""Runs `statemachines/task.asl.json` without Step Functions, for the embedded engine and for the tests' simulation.

It knows only the part of the States Language that this machine uses. An execution runs in its caller's thread until
it waits, and is kept only in memory: the table is the truth, and a lost one is started again.
"""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from operator import getitem
from typing import Any, Protocol

Json = dict[str, Any]

_RETRY_DEFAULTS = {"IntervalSeconds": 1, "BackoffRate": 2, "MaxAttempts": 3}


class InvocationFailed(Exception):
    """The task function has raised. The machine's `Retry` and `Catch` take it from there."""


class Timers(Protocol):
    def after(self, seconds: float, action: Callable[[], None]) -> str:
        """Returns a key that is never used again, not even by a later process."""

    def cancel(self, key: str) -> bool:
        """Returns False if the timer has fired or been cancelled, so that only one of several racing callers wins."""


@dataclass
class _Execution:
    name: str
    data: Json
    state: Json


class StateMachine:
    def __init__(self, definition: Mapping[str, Any], invoke: Callable[[Json], Json], timers: Timers) -> None:
        self._states, self._first = definition["States"], definition["StartAt"]
        self._invoke, self._timers = invoke, timers
        self._running: set[str] = set()
        self._waiting: dict[str, _Execution] = {}
        """Waiting executions by task token, which is also the key of their timeout."""
        self._lock = threading.Lock()

    def start(self, task: str, run: int) -> None:
        with self._lock:
            if (name := f"{task}-{run}") in self._running:
                return
            self._running.add(name)
        self._enter(_Execution(name, {"task": task, "run": run}, {}), self._first)

    def wake(self, token: str, move: str) -> None:
        if self._timers.cancel(token):
            self._leave(self._waiting.pop(token), {"move": move})

    def _enter(self, execution: _Execution, name: str) -> None:
        execution.state = state = self._states[name]
        match state["Type"]:
            case "Choice":
                chosen = (each for each in state["Choices"] if _at(execution, each["Variable"]) == each["StringEquals"])
                self._enter(execution, next((each["Next"] for each in chosen), state["Default"]))
            case "Wait":
                self._timers.after(_number(execution, "Seconds"), partial(self._enter, execution, state["Next"]))
            case "Task" if state["Resource"].endswith(".waitForTaskToken"):
                self._wait_for_token(execution)
            case "Task":
                self._call(execution)
            case "Succeed":
                self._running.discard(execution.name)
            case kind:
                raise NotImplementedError(kind)

    def _call(self, execution: _Execution, retries: int = 0) -> None:
        state = execution.state
        try:
            result = self._invoke(_filled(state["Parameters"], execution) if "Parameters" in state else execution.data)
        except InvocationFailed:
            retry = _RETRY_DEFAULTS | (_handler(state, "Retry", "States.TaskFailed") or {"MaxAttempts": 0})
            if retries >= retry["MaxAttempts"]:
                return self._catch(execution, "States.TaskFailed")
            pause_s = retry["IntervalSeconds"] * retry["BackoffRate"] ** retries
            self._timers.after(pause_s, partial(self._call, execution, retries + 1))
            return None
        return self._leave(execution, result)

    def _wait_for_token(self, execution: _Execution) -> None:
        """The token may be used, in another thread, before the function that was given it has returned."""

        def fail(error: str) -> None:
            with self._lock:  # `token` is assigned once the lock is free
                del self._waiting[token]
            self._catch(execution, error)

        payload = execution.state["Parameters"]["Payload"]
        with self._lock:
            token = self._timers.after(_number(execution, "TimeoutSeconds"), partial(fail, "States.Timeout"))
            self._waiting[token] = execution
        try:
            self._invoke(_filled(payload, execution, token))
        except InvocationFailed:
            if self._timers.cancel(token):
                fail("States.TaskFailed")

    def _leave(self, execution: _Execution, result: Json) -> None:
        if path := execution.state.get("ResultPath"):
            execution.data = execution.data | {path.removeprefix("$."): result}
        if execution.state.get("End"):
            self._running.discard(execution.name)
        else:
            self._enter(execution, execution.state["Next"])

    def _catch(self, execution: _Execution, error: str) -> None:
        if catcher := _handler(execution.state, "Catch", error):
            self._enter(execution, catcher["Next"])
        else:
            self._running.discard(execution.name)


def _handler(state: Json, kind: str, error: str) -> Json | None:
    return next((each for each in state.get(kind, ()) if {error, "States.ALL"} & {*each["ErrorEquals"]}), None)


def _at(execution: _Execution, path: str) -> Any:
    return reduce(getitem, path.split(".")[1:], execution.data)


def _number(execution: _Execution, field: str) -> float:
    state = execution.state
    return float(state[field] if field in state else _at(execution, state[f"{field}Path"]))


def _filled(template: Json, execution: _Execution, token: str = "") -> Json:
    def value(path: str) -> Any:
        return token if path == "$$.Task.Token" else _at(execution, path)

    return {name.removesuffix(".$"): value(each) if name.endswith(".$") else each for name, each in template.items()}
