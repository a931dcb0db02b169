"""The scene of a shared room, in which Alice of acme and her guest Gus of globex write, edit and recall.

Alice also asks bots there, and has lent Gus the editor. She may take it back or remove him, and his budget may run out.
Each message must be there once and in order unless it is refused, and the mirror must end up equal to the room. Gus may
reach only the editor, once for each request and while he may. Globex may get no notice that is meant for Alice, and
nothing from another room or from after his removal.
"""

from collections import Counter
from dataclasses import dataclass

from tests.behaviour.features.federation.rooms.people import Person
from tests.fakes.slack import TOKEN
from tests.faults.chaos import Invocation
from tests.faults.scenes.peer import Federated
from threadcrew.domain.usage import Payer, Spend

PRIVATE, AFTERWARDS = "THE-PRIVATE-WORDS", "AFTER-THE-REMOVAL"
HELP = "What would you like done?"
MOST_CALLS = 8


@dataclass(eq=False)
class Call:
    """To the API. Its client repeats it until it is taken or refused, and makes no other meanwhile."""

    person: Person
    method: str
    path: str
    body: dict | None = None
    status: int = 0


class Rooms(Federated):
    most_requests = 1

    def set_up(self):
        self.federate()
        self._alice, self._gus = Person(self.network, "acme", "alice"), Person(self.network, "globex", "gus")
        self._alice.send(self._alice.group(name="Private"), PRIVATE)
        room = self._alice.group()
        self._rooms = {self._alice: room, self._gus: self._gus.join(self._alice, room)}
        self.chat._room = room
        self._alice.lend(room, self._gus.address, "editor")
        self._calls, self._called, self._removal, self._withdrawal = [], [], None, None
        self._is_spent, self._too_late = False, set()
        """The names of the requests that Gus has sent without a loan or a budget."""

    def moves(self):
        return super().moves() | {
            self._send: 8,
            self._amend: 3,
            self._remove_the_guest: 0.25,
            self._withdraw_the_bot: 0.4,
            self._spend_the_budget: 0.4,
            self.people.press: 0,
            self.schedule.wait_if_idle: 10,
        }

    def ready(self):
        for person in (person for person in self._rooms if person.home not in self.network.down):
            if call := next((call for call in self._calls if call.person is person and not call.status), None):
                about, crew = f"{person.id} {call.method} {call.body}", self.network.crews[person.home]
                yield Invocation("api", lambda call=call: _make(call), about, "api", crew), lambda: None

    @property
    def is_at_rest(self):
        return all(call.status for call in self._calls) and not (self._gus.mirror and self._waiting())

    def breaches(self, seen):
        alice, gus, room = self._alice, self._gus, self._rooms[self._alice]
        history = alice.history(room)
        entries = self.crew.store.rooms.back_from(room, history[-1]["id"], 100)
        placed = [each.client_id for each in sorted(entries, key=lambda each: each.id) if each.client_id[:4] == "said"]
        yield from ((2, f"{name} is in the room {n} times") for name, n in Counter(placed).items() if n > 1)
        refused = self._refused()
        for person in self._rooms:
            sends = (call for call in self._calls if call.person is person and call.path.endswith("messages"))
            taken = [call.body["client_id"] for call in sends if call.status == 200]
            taken = [name for name in taken if name not in refused]
            if [name for name in dict.fromkeys(placed) if name in taken] != [name for name in taken if name in placed]:
                yield 4, f"{person.id}'s messages are out of order"
            if (lost := [name for name in taken if name not in placed]) and not (person is gus and self._removal):
                yield 1, f"{person.id}'s {lost} were acknowledged, and are not in the room"
        if self._removal and gus.mirror:
            yield 4, "the guest was removed, and still has a mirror"
        if not self._removal and (not gus.mirror or self._view(gus) != self._view(alice)):
            yield 4, "the mirror is not as its room is"
        if gus.mirror and self._waiting():
            yield 3, f"the guest still waits for {self._waiting()}"
        yield from self._breaches_of_the_loan(history)
        peer_messages = repr([bytes(request.signed.claims.body) for request in self.network.requests])
        yield from (
            (5, f"the peer was sent {words}") for words in (PRIVATE, AFTERWARDS, HELP) if words in peer_messages
        )

    def reply_unasked(self, call, dispatch):
        self._called.append((call.bot, dispatch.task))

    def _breaches_of_the_loan(self, history):
        yield from ((6, f"the guest has set {bot} to work") for bot, _ in self._called if bot != "editor")
        answers = Counter(each["task"] for each in history if each["sender"]["id"] == "editor")
        yield from ((2, f"the guest's {task} has {n} answers") for task, n in answers.items() if n > 1)
        for each in (each for each in history if each["sender"]["id"] == self._gus.address and each["task"]):
            task = self.crew.store.tasks.get(each["task"])
            if each["client_id"] in self._too_late and task.state != "refused":
                yield 6, f"the guest's {each['client_id']} was taken without a loan or a budget"
            if task.route == "command" and task.state != "refused":
                yield 6, f"the guest's command {each['client_id']} was obeyed"
            if task.unfinished and any(call and call.status == 200 for call in (self._removal, self._withdrawal)):
                yield 6, f"the guest's {task.id} has outlasted his loan"

    @property
    def counts(self):
        tasks = len({task for _, task in self._called})
        return {"calls in a shared room": sum(call.status == 200 for call in self._calls), "guests' tasks": tasks}

    def _refused(self):
        pending = self._gus.get(f"/rooms/{self._gus.mirror}/pending")["pending"] if self._gus.mirror else []
        refused = (each for each in pending if each["failure"] and each["failure"]["code"] == "refused_by_home")
        return {each["message"]["client_id"] for each in refused}

    def _view(self, person):
        """Of what people and bots have written."""
        messages = (each for each in person.history(self._rooms[person]) if each["sender"]["kind"] in ("person", "bot"))
        return [(each["id"], each["text"], each["removed"], each["sender"]["name"]) for each in messages]

    def _waiting(self):
        return [text for text, failure in self._gus.pending(self._rooms[self._gus]) if not failure]

    def _send(self):
        person, name = self.chance.choice([self._alice, self._gus, self._gus]), f"said{len(self._calls)}"
        is_removed = self._removal and self._removal.status
        his = (f"@editor {name}", f"@editor {name}", f"@writer {name}", name, "/help")
        hers = (*[f"{name} {AFTERWARDS if is_removed else TOKEN}"] * 3, "/help")
        words = self.chance.choice(his if person is self._gus else hers)
        if words.startswith("@editor") and (self._is_spent or (self._withdrawal and self._withdrawal.status == 200)):
            self._too_late.add(name)
        self._call(person, "POST", "/messages", {"client_id": name, "text": words})

    def _amend(self):
        person = self.chance.choice(list(self._rooms))
        if self.chaos.is_free("api") and (person is self._alice or person.mirror):
            history = person.history(self._rooms[person])
            if own := [each["id"] for each in history if each["sender"]["id"] == person.id and "said" in each["text"]]:
                path, edit = f"/messages/{self.chance.choice(own)}", {"text": f"said again {len(self._calls)}"}
                self._call(person, *self.chance.choice([("PATCH", path, edit), ("POST", f"{path}/recall")]))

    def _remove_the_guest(self):
        self._removal = self._removal or self._call(self._alice, "DELETE", "/guests/gus%40globex")

    def _withdraw_the_bot(self):
        self._withdrawal = self._withdrawal or self._call(self._alice, "DELETE", "/guest-bots/gus%40globex")

    def _spend_the_budget(self):
        if not self._is_spent:
            payer = Payer("editor", f"web:{self._gus.address}", self._rooms[self._alice], guest=self._gus.address)
            self.crew.store.usage.charge(payer, Spend.of_call(1, 5), self.crew.clock())
            self._is_spent = True

    def _call(self, person, method, path, body=None):
        if len(self._calls) == MOST_CALLS:
            return None
        self._calls.append(Call(person, method, f"/rooms/{self._rooms[person]}{path}", body))
        return self._calls[-1]


def _make(call):
    if (status := call.person.raw(call.method, call.path, call.body)["statusCode"]) < 500:
        call.status = status
