"""A fake host whose agent waits, in the order of `threadcrew_host/steps/steering.py`."""

from tests.fakes.prompts import texts_in
from tests.faults.bots import Host, answer
from threadcrew.domain.task.waits import WaitRequest
from threadcrew.wire import messages


class WaitingHost(Host):
    """In each attempt its agent answers, or asks for a wait and ends its turn once that is accepted."""

    def __init__(self, scene):
        super().__init__(scene.crew, scene.chaos)
        self._scene, self._asking = scene, {}

    def work(self):
        for step in (step for step in self.held if not step.report.outcome):
            if step.cancelled:
                self._end(step, interrupted=True)
            elif step not in self._asking:
                if use := self._scene.next_wait(self._turn(step), texts_in("tool_output", step.work.request)):
                    self._asking[step], self.syncs_at = WaitRequest(**use.arguments, is_repeated=True), 0
                else:
                    self._end(step, text=answer(self._turn(step)))

    def _end(self, step, **outcome):
        step.report, self.syncs_at = step.report.replace(outcome=messages.Outcome(**outcome)), 0

    def _sync(self):
        super()._sync()
        for step in [step for step in self.held if step in self._asking and not step.report.outcome]:
            reply = self.is_connected and self.for_step(messages.AskToWait, self._asking[step], step=step)
            if isinstance(reply, messages.WaitChecked) and not self._chaos.strikes("signal"):
                del self._asking[step]
                if not reply.objection:
                    self._end(step, waits=True)

    def _turn(self, step):
        return super()._turn(step)._replace(round=len(texts_in("tool_output", step.work.request)))
