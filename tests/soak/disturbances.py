"""Plans and injects the faults of a soak. Each is counted when it takes effect, not when it is planned."""

from collections import deque
from functools import partial
from random import Random

from tests.fakes.platforms import SERVICES
from tests.fakes.prompts import texts_in
from tests.soak.tally import answer, without_unread

LIMITED, LOST = "429", "response lost"


class Disturbances:
    """Those of the platforms. Each engine adds the ways in which its own parts end."""

    one_in = {f"{name}: {fault}": 100 for name in SERVICES for fault in (LIMITED, LOST)}
    """So many messages for each kind."""

    def __init__(self, stack, traffic, messages, seed, happened):
        self._stack, self._traffic, self._happened = stack, traffic, happened
        self._planned = deque(sorted(self._plan(messages, Random(seed))))
        self.kinds = sorted({kind for _, kind in self._planned})
        self._armed = {name: deque() for name in SERVICES}
        self.unconfirmed = set()
        """The platform and id of each post whose sender cannot have learnt that it was taken."""
        for chat in stack.chats:
            chat.keeps_rate_limits = True
            chat.respond = partial(self._respond, chat, chat.respond)
        stack.model.reply = self._reply

    def keep_up(self):
        while self._planned and self._planned[0][0] <= len(self._traffic.sent):
            self._begin(self._planned.popleft()[1])

    def _plan(self, messages, random):
        """Pairs of a count of sent messages and what happens then. The last messages are left to run into it."""
        span = max(messages // 2, messages - 150)
        return [
            (random.randrange(span), kind) for kind, one_in in self.one_in.items() for _ in range(0, messages, one_in)
        ]

    def _begin(self, kind):
        self._armed[kind.partition(": ")[0]].append(kind)

    def _respond(self, chat, respond, request):
        if chat.method_of(request) != chat.METHODS["post"]:
            return respond(request)
        try:
            kind = self._armed[chat.name].popleft()
        except IndexError:
            kind = ""
        return self._post(chat, partial(respond, request), kind)

    def _post(self, chat, take, kind):
        """A kind that is not a refusal loses the response."""
        if not kind:
            return take()
        self._happened.append(kind)
        if kind.endswith(LIMITED):
            return chat.failure(LIMITED)
        known = len(chat.posts)
        take()
        self.unconfirmed |= {(chat.name, post.id) for post in chat.posts[known:]}
        return None

    def _reply(self, call):
        whole = answer(call.request, *texts_in("hint", call.user))
        return without_unread(whole, self._traffic.with_files, call.user)
