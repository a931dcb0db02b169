"""Disturbs the embedded engine: kills the whole process without warning, and starts it again.

Of five kills, one comes in a model call, two in the middle of a post, and two at any moment. A kill leaves the system's
page cache intact, so this does not test a power cut.
"""

import threading
import time
from urllib.parse import unquote

from tests.fakes.chat import Place
from tests.fakes.platforms import REPEATING
from tests.soak.disturbances import Disturbances

ANY_TIME, IN_A_CALL = "killed at any moment", "killed in a model call"
BEFORE_A_POST, AFTER_A_POST = "killed, post not taken", "killed, post taken"
KILLS = (ANY_TIME, IN_A_CALL, ANY_TIME, BEFORE_A_POST, AFTER_A_POST)
KILL_EVERY = 40
"""Messages, which is 50 times in 2,000."""
_MOMENT_COMES_WITHIN_S = 5


class DyingProcess(Disturbances):
    _awaited = None

    def __init__(self, *arguments):
        self._killed, self._killing = threading.Event(), threading.Lock()
        super().__init__(*arguments)

    def _plan(self, messages, random):
        span, count = max(messages // 2, messages - 60), max(messages // KILL_EVERY, len(KILLS))
        kills = [(span * n // count + random.randrange(KILL_EVERY // 2), KILLS[n % len(KILLS)]) for n in range(count)]
        return [*super()._plan(messages, random), *kills]

    def _begin(self, kind):
        if kind not in KILLS:
            return super()._begin(kind)
        with self._traffic.discord_silent():
            self._killed.clear()
            self._awaited = kind
            if kind == ANY_TIME or not self._killed.wait(_MOMENT_COMES_WITHIN_S):
                self._kill_if(kind, counts_as=ANY_TIME)
            self._stack.kill()
            self._note_posts_in_doubt()
            self._stack.start()
        return None

    def _kill_if(self, moment, counts_as=None):
        with self._killing:
            if self._awaited != moment:
                return False
            self._awaited = None
            self._stack.process.kill()
        self._happened.append(counts_as or moment)
        self._killed.set()
        return True

    def _note_posts_in_doubt(self):
        """By the dead process's own records, it had not learnt what became of the last post in these places."""
        store = self._stack.deployment.store
        for conversation in store.overdue(time.time() + 24 * 3600).conversations:
            for address in (post.address for post in store.conversations.outbox(conversation) if post.in_doubt):
                posts = getattr(self._stack, address.platform).posts if address.platform in REPEATING else ()
                there = [post for post in posts if post.place == Place(unquote(address.room), address.thread)]
                self.unconfirmed |= {(address.platform, post.id) for post in there[-1:]}

    def _post(self, chat, take, kind):
        if not kind and self._kill_if(BEFORE_A_POST):
            return None
        response = super()._post(chat, take, kind)
        self._kill_if(AFTER_A_POST)
        return response

    def _reply(self, call):
        self._kill_if(IN_A_CALL)
        return super()._reply(call)
