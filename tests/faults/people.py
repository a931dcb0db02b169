"""The people in a schedule.

Alice makes about four requests, some in bursts, and stops, continues and presses buttons. Bob makes no request, and
tries the same commands and buttons on her tasks. Now and then a copy of her request has a flaw that marks it as
forged.
"""

from collections import Counter
from dataclasses import dataclass

from tests.fakes.slack import TOKEN
from tests.faults.chaos import Invocation
from threadcrew.store import keys

PLAN = "@concierge plan"


@dataclass(eq=False)
class Message:
    said: object
    text: str
    mark: str = ""
    """Names a request wherever its words go: `mark`, its conversation, `x`, its number."""
    bots: tuple = ()
    is_planned: bool = False
    is_routed: bool = False
    """Whether its bots are whichever its task has."""
    follows: tuple = ()
    """The requests of its conversation that were stored before it was written."""
    is_acknowledged: bool = False


class People:
    def __init__(self, crew, chat, chaos):
        self._crew, self._chat, self._chaos, self._chance = crew, chat, chaos, chaos.chance
        self._roots, self._must_back_off = {}, False
        self.where = {}
        """Names the room, where it is not the usual one."""
        self.names = ["alice"] if chat.name == "web" else ["alice", "bob"]
        self.messages, self.requests = [], {}
        self.alice_said = Counter()
        self.alice_pressed = set()
        """Pairs of a label, and the text of its post."""
        self._seen = []
        self.acknowledged_unstored, self.refused, self.forgeries_taken = [], [], []

    def leave_alice_alone_in(self, room):
        self.names, self.where = ["alice"], {"room": room}

    def take_backoff(self):
        """Whether a delivery has got a 503 since the last call, so that its platform lets some time pass."""
        must, self._must_back_off = self._must_back_off, False
        return must

    def ask(self, names, bots, conversation, attachments, **details):
        mark = f"mark{conversation}x{len(self.requests)}"
        message = self._say(f"{names} {mark} {TOKEN}", "alice", conversation, attachments(mark), **details)
        message.mark, message.bots, message.is_planned = mark, bots, names == PLAN
        earlier = (each for each in self.requests.values() if each.said.place == message.said.place)
        message.follows = [each for each in earlier if each.is_acknowledged]
        self.requests[mark] = message
        return message

    def add(self, names, after, **details):
        """Alice writes again where she has asked. Unless a task takes it, it is for the bot that it is routed to."""
        conversation = next(number for number, root in self._roots.items() if root.place == after.place)
        mark = f"mark{conversation}x{len(self.requests)}"
        self.requests[mark] = message = self.say(f"{names} {mark} {TOKEN}".lstrip(), "alice", after, **details)
        message.mark, message.is_routed = mark, True
        return message

    def adopt(self, said, mark):
        """A request of Alice's from before the faults, in her first conversation."""
        self._roots[0] = said
        self.requests[mark] = Message(said, f"alice: {mark}", mark, is_acknowledged=True)
        return self.requests[mark]

    def continue_if_paused(self):
        paused = [
            each for each in self.requests.values() if (task := self._crew.task(each.said)) and task.state == "paused"
        ]
        if paused and not self.pending():
            self.alice_said["continue"] += 1
            self.say("continue", "alice", self._chance.choice(paused).said)

    def press_shown(self, *labels):
        """Alice does, so that a task gets past its questions in time to meet more faults."""
        label = self._chance.choice(labels)
        posts = self._chat.posts if self._chaos.is_free("api") and not self.pending() else []
        if shown := [post for post in posts if label in post.buttons and (label, post.text) not in self.alice_pressed]:
            self.press_as(shown[-1], shown[-1].text, label, shown[-1].buttons[label], "alice")

    def command(self):
        words, name = self._chance.choice(["stop", "continue", "continue", "status"]), self._chance.choice(self.names)
        if self._roots:
            self.alice_said[words] += name == "alice"
            self._say(words, name, self._chance.choice(list(self._roots)))

    def press(self):
        """A button that is shown, or now and then one that was."""
        posts = self._chat.posts if self._chaos.is_free("api") else []
        shown = [(post, post.text, *button) for post in posts for button in post.buttons.items()]
        shown = [
            each for each in shown if each[2] in ("Run", "Cancel", "Approve", "Deny", "Allow for this task", "Build")
        ]
        self._seen += shown
        if self._seen and self._chance.random() < (0.8 if shown else 0.1):
            self.press_as(*self._chance.choice(self._seen[-4:]), self._chance.choice(self.names))

    def press_as(self, post, text, label, value, name):
        if name == "alice":
            self.alice_pressed.add((label, text))
        self.messages.append(Message(self._chat.press(post, value, name), f"{name} presses {label}"))

    def continues(self):
        """Alice's."""
        return [message for message in self.messages if message.text == "alice: continue"]

    def pending(self):
        """A platform delivers a message until it gets a 200."""
        return [self._delivery(message, lane=message) for message in self.messages if not message.is_acknowledged]

    def redeliver(self):
        if self.messages and self._chaos.is_free((delivery := self._delivery(self._chance.choice(self.messages))).lane):
            self._chaos.note("message redelivered")
            self._chaos.start(delivery)

    def deliver_forged(self, flaw, webhook):
        def deliver():
            if self._crew.request(*webhook)[0] == 200:
                self.forgeries_taken.append(flaw)

        self._chaos.start(Invocation("ingress", deliver, flaw, owner=self._crew))

    def say(self, text, name, after, files=(), **details):
        details |= ({"author": name} if len(self.names) > 1 else {}) | ({"files": files} if files else {})
        said = self._chat.say(text, after=after, **self.where, **details)
        self.messages.append(Message(said, f"{name}: {text.removesuffix(TOKEN)}"))
        return self.messages[-1]

    def _say(self, text, name, conversation, files=(), **details):
        message = self.say(text, name, self._roots.get(conversation), files, **details)
        self._roots.setdefault(conversation, message.said)
        return message

    def _delivery(self, message, lane=None):
        def deliver():
            if (status := self._crew.deliver(self._chat, message.said)) == 401:
                self.refused.append(message.text)
            elif status == 503:
                self._must_back_off = True
            elif status == 200:
                message.is_acknowledged = True
                if message.mark and not (self._crew.task(message.said) or self._is_deferred(message)):
                    self.acknowledged_unstored.append(message.mark)

        if self._chat.name == "web":  # one at a time, as from one browser
            return Invocation("api", deliver, message.text, "api", self._crew)
        return Invocation("ingress", deliver, message.text, lane, self._crew)

    def _is_deferred(self, message):
        """On a busy machine the fake can miss a look-up's deadline, and the message is then stored without a task."""
        queues = (row.body for key, row in self._crew.table.rows.items() if key.sort.startswith(keys.DEFERRED))
        return any(message.mark.encode() in queue for queue in queues)
