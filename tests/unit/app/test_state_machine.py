"""The driver of `statemachines/task.asl.json` reaches every state and takes every edge."""

from itertools import count, pairwise

from tests.simulation import STATE_MACHINE
from threadcrew.app.state_machine import InvocationFailed, StateMachine

FAILS = "fails"


class Run:
    """One execution. Each state that calls the function gets the next of `replies`."""

    def __init__(self, *replies):
        self.replies, self.events, self.timers, self.entered, self._keys = list(replies), [], {}, [], count()
        self.machine = StateMachine(STATE_MACHINE | {"States": self}, self.invoke, self)
        self.machine.start("t", 1)

    def __getitem__(self, state):
        self.entered.append(state)
        return STATE_MACHINE["States"][state]

    def invoke(self, event):
        self.events.append(event)
        if self.replies[:1] == [FAILS]:
            raise InvocationFailed(self.replies.pop(0))
        return {} if "token" in event else {"move": self.replies.pop(0), "wait_s": 7}

    def after(self, seconds, action):
        self.timers[key := f"timer-{next(self._keys)}"] = seconds, action
        return key

    def cancel(self, key):
        return self.timers.pop(key, None) is not None

    def wake(self, move="accept"):
        self.machine.wake(self.events[-1]["token"], move)
        return self

    def wait(self):
        _, (seconds, action) = self.timers.popitem()
        action()
        return seconds


def edges():
    for name, state in STATE_MACHINE["States"].items():
        targets = [each.get("Next") for each in (state, *state.get("Catch", ()), *state.get("Choices", ()))]
        yield from ((name, target) for target in (*targets, state.get("Default")) if target)


def test_every_edge_is_taken():
    runs = [Run("close").wake("finish"), *(Run(move).wake() for move in ("pause", "close", "stale"))]
    for first in ((), ("turn",), ("step",), ("await",)):
        woken, timed_out, failed = Run(*first, "close"), Run(*first, "close"), Run(*first, FAILS, "close")
        for run in (woken, timed_out, failed) if first else ():
            run.replies = [*first, *[FAILS] * (run is failed), "close"]
            run.wake()
        woken.wake(), timed_out.wait(), failed.wait()
        runs += [woken, timed_out, failed]
    (backing_off := Run("backoff").wake()).wait()
    assert {edge for run in (*runs, backing_off) for edge in pairwise(run.entered)} == set(edges())


def test_the_function_gets_what_step_functions_would_send_and_waits_last_as_long():
    run = Run("step", "close", "close")
    assert (run.events, [seconds for seconds, _ in run.timers.values()]) == (
        [{"task": "t", "run": 1, "token": "timer-0", "timeout_s": 240}],
        [240],
    )
    assert [seconds for seconds, _ in run.wake().timers.values()] == [7]
    assert (run.wake("finish").events[-1], run.timers) == ({"task": "t", "run": 1, "closes": True}, {})


def test_a_failing_state_is_tried_five_more_times_and_then_the_execution_ends():
    run = Run()
    run.replies = [FAILS] * 6
    run.wake()
    assert ([run.wait() for _ in range(5)], run.timers) == ([1, 2, 4, 8, 16], {})


def test_an_execution_starts_once_and_a_token_wakes_it_once():
    run = Run("step")
    run.machine.start("t", 1)
    for _ in range(2):
        run.machine.wake("timer-0", "accept")
    assert run.entered == ["Admit", "WhatNext", "Accept", "WhatNext", "RunStep"]


def test_the_machine_uses_nothing_that_the_driver_does_not_know():
    known = {
        "Comment",
        "Type",
        "Resource",
        "Parameters",
        "ResultPath",
        "Retry",
        "Catch",
        "Next",
        "End",
        "Choices",
        "Default",
    }
    states = STATE_MACHINE["States"].values()
    assert {field for state in states for field in state} <= known | {
        "Seconds",
        "SecondsPath",
        "TimeoutSeconds",
        "TimeoutSecondsPath",
    }
    assert {field for state in states for rule in state.get("Choices", ()) for field in rule} == {
        "Variable",
        "StringEquals",
        "Next",
    }
    assert {rule["ResultPath"] for state in states for rule in state.get("Catch", ())} == {None}
    assert all("ResultPath" in state or "End" in state for state in states if state["Type"] == "Task")
