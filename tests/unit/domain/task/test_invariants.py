"""Seeded walks through the rules: whatever happens to a task, in whatever order, these hold."""

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from threadcrew.domain.audit import Audit
from threadcrew.domain.messages.message import Address, Author, Message
from threadcrew.domain.messages.posts import Answer, Notice
from threadcrew.domain.phrases import phrase
from threadcrew.domain.settings import Limits
from threadcrew.domain.task import basic_rules, lifecycle, user_actions
from threadcrew.domain.task.attempt_results import AskFor, PassOn, Propose, Result
from threadcrew.domain.task.deadlines import due_at, next_move
from threadcrew.domain.task.effects import Dispatch, Elsewhere, Start
from threadcrew.domain.task.origins import Scope
from threadcrew.domain.task.plans import Plan, Role, steps_for
from threadcrew.domain.task.task import State, Task

AUTHOR = Author("alice", "Alice")
MESSAGE = Message("key", "1", Address("web", "home", "alice"), AUTHOR, "hello", 0, "1")
RESULTS = [Result("fine"), Result(""), Result("loop", cut_off=True), Result(error=phrase("reason.model_timeout"))]


class Walk(RuleBasedStateMachine):
    @initialize(bots=st.sampled_from([("concierge",), ("a",), ("a", "b", "c")]), attempts=st.integers(1, 3))
    def begin(self, bots, attempts):
        self.now, self.limits = 0, Limits(step_attempts=attempts, reminders_s=(100, 150, 200), task_steps=2)
        self.task = Task.of(MESSAGE, Scope("", ""), bots, State.WAITING, 0)
        self.effects = []
        self.task = self.task.replace(due_at=due_at(self.task, 0, self.limits))

    def apply(self, change):
        before, after = self.task, change.task
        effects = [effect.content if isinstance(effect, Elsewhere) else effect for effect in change.effects]
        if not before.unfinished:
            assert after == before, "a finished task never changes"
            assert not [effect for effect in effects if isinstance(effect, Answer | Dispatch | Start)]
        assert after.step - before.step in (0, 1)
        assert after.run - before.run == sum(isinstance(effect, Start) for effect in effects)
        if before.active and after.state is State.PAUSED:
            assert after.question or [e for e in effects if isinstance(e, Notice) and e.phrase.key == "task.paused"]
        if any(isinstance(effect, Dispatch) for effect in effects):
            assert (before.state, before.attempt) == (State.RUNNING, None)
        if (before.state, before.step, before.run) != (after.state, after.step, after.run):
            assert any(isinstance(effect, Audit) for effect in effects), "every transition is audited"
        self.effects += effects
        self.task = after if after == before else after.replace(due_at=due_at(after, self.now, self.limits))

    def sent(self, kind):
        return [effect for effect in self.effects if isinstance(effect, kind)]

    @rule(seconds=st.sampled_from([1, 10, 31, 61, 120]))
    def time_passes(self, seconds):
        self.now += seconds

    @rule()
    def execution_moves(self):
        if self.task.state is State.WAITING:
            self.apply(basic_rules.take_turn(self.task, self.now))
        self.apply(lifecycle.advance(self.task, self.now, self.limits))
        outcome = lifecycle.wait(self.task, f"token {self.now}", self.now, self.limits)
        is_ready = isinstance(outcome, lifecycle.StepReady)
        self.apply(lifecycle.to_function(outcome.task, self.now, self.limits) if is_ready else outcome)

    @rule()
    def execution_only_advances(self):
        self.apply(lifecycle.advance(self.task, self.now, self.limits))

    @rule()
    def sweeper_comes(self):
        self.apply(lifecycle.recover(self.task, self.now, self.limits))

    @rule(age=st.integers(0, 2), act=st.sampled_from([lifecycle.claim, lifecycle.renew]))
    def worker_calls(self, age, act):
        change = act(self.task, self.task.attempts - age, self.now, self.limits)
        assert not age or change.task == self.task, "a stale worker changes nothing"
        self.apply(change)

    @rule(age=st.sampled_from([0, 0, 0, 1]), result=st.sampled_from(RESULTS))
    def worker_finishes(self, age, result):
        if result.text == "fine" and self.task.current.role is Role.PLAN:
            result = Result(decision=Propose(Plan("crew", "goal", steps_for(("a", "b", "c")))))
        elif result.text == "fine" and self.task.steps == steps_for(("concierge",)):
            result = Result(decision=AskFor(Role.PLAN))
        elif result.text == "fine" and self.task.bot == "a":
            result = Result("fine", decision=PassOn("d"))
        change = lifecycle.finish(self.task, self.task.attempts - age, result, self.now)
        assert not age or change.task == self.task, "a stale worker changes nothing"
        self.apply(change)

    @rule(really=st.integers(0, 5))
    def author_stops(self, really):
        if not really:
            self.apply(user_actions.stop(self.task, AUTHOR, self.now, self.limits))
            assert not self.task.unfinished

    @rule(answer=st.sampled_from([user_actions.agree, user_actions.agree, user_actions.decline]))
    def author_answers(self, answer):
        self.apply(answer(self.task, AUTHOR, self.now))

    @rule()
    def author_continues(self):
        self.apply(user_actions.resume(self.task, AUTHOR, self.now))

    @invariant()
    def each_finished_step_was_posted_once_and_in_order(self):
        posted, finished = [answer.bot for answer in self.sent(Answer)], self.task.steps[: self.task.step]
        gave_up_on_report = [notice for notice in self.sent(Notice) if notice.phrase.key == "report.failed"]
        assert posted + ["concierge"] * len(gave_up_on_report) == [step.bot for step in finished]
        assert self.task.state is not State.DONE or self.task.step == len(self.task.steps)

    @invariant()
    def nothing_of_a_plan_runs_before_it_is_confirmed(self):
        if self.task.plan and not [audit for audit in self.sent(Audit) if audit.event == "confirmed"]:
            assert not self.task.is_chain

    @invariant()
    def no_attempt_number_is_used_twice(self):
        assert [dispatch.attempt for dispatch in self.sent(Dispatch)] == list(range(1, self.task.attempts + 1))

    @invariant()
    def exactly_the_active_tasks_are_due(self):
        assert (self.task.due_at is not None) == self.task.active

    @invariant()
    def an_execution_is_never_told_to_wait_no_time(self):
        assert (next_move(self.task, self.now, self.limits).wait_s >= 1) == self.task.active

    def teardown(self):
        """With no execution and no worker, the sweeper alone still brings the task to a visible end."""
        for _ in range(90):
            if hasattr(self, "task"):
                self.now += 60
                self.sweeper_comes()
        assert not hasattr(self, "task") or not self.task.active


TestWalk = Walk.TestCase
TestWalk.settings = settings(stateful_step_count=40)
