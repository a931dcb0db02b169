"""Disturbs the emulated stack: kills the functions' workers, and restarts the stack twice, cleanly.

About half of the kills come in the middle of a post.
"""

from collections import deque
from contextlib import suppress

import httpx
import psutil

from tests.fakes.platforms import SERVICES
from tests.soak.disturbances import Disturbances

KILLED_BEFORE, KILLED_AFTER = "deliver killed, post not taken", "deliver killed, post taken"
MODEL, TASK, RESTART = "model worker killed", "task worker killed", "restart"
_VISIBILITY_S = 45
"""A killed deliver's `FlushOutbox` holds its conversation up for this long. The template has 240."""


class DyingFunctions(Disturbances):
    one_in = Disturbances.one_in | {MODEL: 200, TASK: 200}
    one_in |= {f"{name}: {fault}": 700 for name in SERVICES for fault in (KILLED_BEFORE, KILLED_AFTER)}

    def __init__(self, *arguments):
        self._in_hand = set()
        """The posts of deliver's latest call, if that made any. ministack runs one deliver at a time."""
        super().__init__(*arguments)
        self._armed |= {MODEL: deque(), TASK: deque()}
        self._shorten_visibility()

    def keep_up(self):
        super().keep_up()
        if self._armed[TASK] and self._kill("Task", lambda worker: worker.status() == psutil.STATUS_RUNNING):
            self._happened.append(self._armed[TASK].pop())

    def _plan(self, messages, random):
        return [*super()._plan(messages, random), (messages // 3, RESTART), (2 * messages // 3, RESTART)]

    def _begin(self, kind):
        return self._restart() if kind == RESTART else super()._begin(kind)

    def _restart(self):
        with self._traffic.discord_silent():
            print(f"restarting, {len(self._traffic.sent.keys() - self._traffic.answered)} unanswered", flush=True)
            assert self._stack.stop() == 0
            self.unconfirmed |= self._in_hand
            self._stack.start()
            self._shorten_visibility()
        self._happened.append(RESTART)

    def _shorten_visibility(self):
        attributes = {"VisibilityTimeout": str(_VISIBILITY_S)}
        self._stack.aws["sqs"].set_queue_attributes(QueueUrl=self._stack.resources["Outbox"], Attributes=attributes)

    def _respond(self, chat, respond, request):
        if chat.method_of(request) == chat.METHODS["react"]:
            self._in_hand = set()
        return super()._respond(chat, respond, request)

    def _post(self, chat, take, kind):
        if kind.endswith((KILLED_BEFORE, KILLED_AFTER)) and not self._kill("Deliver", _calling(chat)):
            self._armed[chat.name].append(kind)
            kind = ""
        if kind.endswith(KILLED_BEFORE):
            return self._happened.append(kind)
        known, response = len(chat.posts), super()._post(chat, take, kind)
        self._in_hand = {(chat.name, post.id) for post in chat.posts[known:]}
        return response

    def _reply(self, call):
        with suppress(IndexError):
            kind = self._armed[MODEL].pop()
            (self._happened if self._kill("Model", _calling(self._stack.models)) else self._armed[MODEL]).append(kind)
        return super()._reply(call)

    def _kill(self, function, is_busy):
        """One of this function's workers, among the descendants of our own stack. Returns whether there was one."""
        name, stack = self._stack.resources[f"{function}Function"], self._stack.process
        with suppress(psutil.NoSuchProcess):
            for process in psutil.Process(stack.pid).children(recursive=True) if stack else ():
                with suppress(psutil.Error):
                    if process.environ().get("AWS_LAMBDA_FUNCTION_NAME") == name and is_busy(process):
                        process.kill()
                        return True
        return False


def _calling(fake):
    port = httpx.URL(fake.url).port
    return lambda worker: any(
        each.status == psutil.CONN_ESTABLISHED and each.raddr.port == port for each in worker.net_connections("tcp4")
    )
