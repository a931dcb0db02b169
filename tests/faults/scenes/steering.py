"""The scene in which steps ask questions, and Alice answers, writes hints, changes what she was to approve, and stops.

`guarantees.py` checks that each typed message reaches one task once, as a hint or as a request. This scene adds that a
question is posted once and answered once, and that neither Bob's words nor his choice is an order to Alice's task.
A reply that has withdrawn an approval never runs as a request because of a pause or a stop. In half of the schedules
the bot is on a host, which comes and goes.
"""

import re
from collections import Counter
from functools import partial
from itertools import count, pairwise

from tests.fakes.models import Use
from tests.faults.bots import MARK, hints_in
from tests.faults.scenes.tools import Tools
from tests.faults.steered_host import SteeredHost
from tests.simulation import BOTS

QUESTION, CHOICE, BOBS = r"query\d+", r"pick(\d+)[ab]", r"bobword\d+"
"""A choice has its question's number."""
MOST_MESSAGES, KEPT_FOR_REPLIES, MOST_OF_BOBS, MOST_CALLS = 9, 3, 3, 5


class Steering(Tools):
    """The model asks, reads, writes, sets a hint aside or answers, as the seed picks."""

    requests = ("@operator", ["operator"]), ("@operator @editor", ["operator", "editor"])
    most_requests, conversations, bursts = 2, 1, (1,)

    def set_up(self):
        super().set_up()
        self._questions, self._bobs, self._answers, self._choices = count(), [], [], []
        if self.chance.random() < 0.5:
            self.requests = ("@coder", ["coder"]), ("@coder", ["coder"]), ("@coder @editor", ["coder", "editor"])
            self.crew.configure(bots=BOTS | {"coder": {"host": "laptop", "roles": ["member"]}})
            self.host, self._back_at = SteeredHost(self), 0
            self.host.pair()
            self.host.connect()

    def moves(self):
        pace = {self.schedule.let_time_pass: 1, self.schedule.wait_if_idle: 25, self.schedule.ask: 0.5}
        pace |= {self.people.command: 1, self.people.press: 2, self.people.continue_if_paused: 10}
        own = {self._hint: 3, self._answer: 8, self._choose: 20, self._change: 3, self._write_as_bob: 2}
        own |= {self._stop_by_id: 0.5}
        if self.host:
            own |= {self.host.work: 25, self.host.go: 2, self._come: 6, self._hint: 6, self._change: 8}
            own |= {self._change_while_away: 4}
        return pace | own | {partial(self.people.press_shown, "Approve"): 15, self.schedule.lose_all_but_the_table: 0.6}

    def reply(self, call, turn):
        if "ask_person" not in call.tools or len(call.outputs) >= MOST_CALLS:
            return None
        if turn.hints and self.chance.random() < 0.25:
            latest = next(filter(None, map(hints_in, reversed((call.user, *call.notes)))))
            self.set_aside |= {(turn.task, mark) for mark in re.findall(MARK, latest)}
            return Use("set_aside")
        match self.chance.choice(["ask", "ask", "read", "write", "answer"]):
            case "ask":
                question, choices = self.question(turn)
                return Use("ask_person", question=question, choices=list(choices))
            case "read" if "tracker__list" in call.tools:
                return Use("tracker__list")
            case "write" if "tracker__close" in call.tools:
                return self._close(turn, next(self._calls))
        return None

    def question(self, turn):
        number, letters = next(self._questions), self.chance.choice(["", "ab", "ab"])
        return f"query{number} for {turn.mark}.", tuple(f"pick{number}{letter}" for letter in letters)

    def reply_unasked(self, call, dispatch):
        assert re.search(BOBS, call.request), f"nobody has asked {call.bot}"
        return f"Noted, {re.search(BOBS, call.request)[0]}"

    def breaches(self, seen):
        yield from super().breaches(seen)
        texts = [post.text for post in seen.posts]
        asked = Counter(found for text in texts if "asks:" in text for found in re.findall(QUESTION, text))
        chosen = Counter(found[0] for text in texts if "chose:" in text for found in re.finditer(CHOICE, text))
        if sum(n - 1 for n in (*asked.values(), *chosen.values())) > seen.doubts:
            yield 2, f"posted twice: {[each for each, n in (asked + chosen).items() if n > 1]}"
        if twice := _repeated(re.findall(CHOICE, " ".join(chosen))):
            yield 2, f"the questions {twice} were answered by two choices"
        pressed = {label for label, _ in self.people.alice_pressed}
        for turn in seen.turns:
            if twice := _repeated(re.findall(CHOICE, turn.orders)):
                yield 2, f"{turn.bot} was told the answers to {twice} twice in one prompt"
            orders = (found[0] for found in re.finditer(f"{CHOICE}|{BOBS}", turn.orders))
            yield from ((6, f"Bob's {each} was an order to {turn.mark}") for each in orders if each not in pressed)
        for request, task in seen.tasks.items():
            own = [label for label, mark in self._choices if mark == request.mark and label in chosen]
            yield from ((9, f"{request.mark} ended without {each}") for each in seen.unheeded(task, own))
            yield from self._breaches_of_questions(seen, request, task, pressed)
            yield from self._breaches_of_replies(seen, request, task)
        yield from self._breaches_of_setting_aside(seen)

    @property
    def counts(self):
        names = {"answered": "questions answered", "hint_kept": "hints kept", "hint_set_aside": "hints set aside"}
        names |= {"approval_superseded": "approvals withdrawn by a reply"}
        logged = Counter(names[record.msg] for record in self.schedule.log if record.msg in names)
        chosen = sum("chose:" in post.text for post in self.schedule.posts)
        logged += self.host.counts if self.host else Counter()
        return super().counts | logged | {"questions answered by a button": chosen}

    def _breaches_of_questions(self, seen, request, task, pressed):
        answered = seen.events(task, "answered")
        if len(answered) > len(seen.events(task, "asked")):
            yield 2, f"{request.mark} got more answers than it had questions"
        yield from ((6, f"{each.actor} answered {request.mark}") for each in answered if each.actor != task.author.id)
        if not (question := task.state == "unconfirmed" and task.question):
            return
        if pressed & {*question.choices}:
            yield 9, f"{request.mark} still waits, though Alice has chosen"
        for message, subject in self._answers:
            own, was_set_aside = seen.tasks.get(message), any(mark == message.mark for _, mark in self.set_aside)
            if subject == question.subject and own and own.state != "stopped" and not was_set_aside:
                yield 9, f"{request.mark} still waits, and its answer {message.mark} became a request"

    def _breaches_of_replies(self, seen, request, task):
        """A reply withdraws an approval in the transaction that receives it, so both events have the same time."""
        events = seen.events(task, "approval_superseded", "hint_taken", "accepted", "returned", "paused", "stopped")
        for withdrawal, following in pairwise(sorted(events, key=lambda event: event.at)):
            if withdrawal.event == "approval_superseded" and following.event in ("paused", "stopped"):
                for reply, own in seen.tasks.items():
                    is_it = any(event.at == withdrawal.at for event in seen.events(own, "received"))
                    was_set_aside = (task.id, reply.mark) in self.set_aside
                    if is_it and not was_set_aside and any(turn.task == own.id for turn in seen.turns):
                        yield 2, f"{reply.mark} withdrew an approval of {request.mark}, and ran as a request"

    def _breaches_of_setting_aside(self, seen):
        for step, session in self.host.sessions.items() if self.host else ():
            task = self.crew.store.tasks.get(step.claimed.task)
            is_heard = any(event.attempt == step.claimed.attempt for event in seen.events(task, "hint_set_aside"))
            is_told = any(f"{task.id}" in post.text and "did not use" in post.text for post in seen.posts)
            if is_heard and not is_told and (kept := {*session.words} & {*seen.hints_of(task.id)}):
                yield 9, f"{kept} was set aside on the host, and never became a request"

    # The moves

    def _hint(self):
        running = [each for each, task in self._tasks() if task.state == "running" and task.attempts]
        if running and len(self.people.requests) < MOST_MESSAGES - KEPT_FOR_REPLIES:
            self._add(self.chance.choice(["", "", self.requests[0][0]]), self.chance.choice(running))

    def _answer(self):
        """Alice replies to the question's post. Without replies, an answer is plain only if she has no other task."""
        unfinished = [(each, task) for each, task in self._tasks() if task.state not in ("done", "stopped")]
        for request, task in unfinished:
            subject = task.state == "unconfirmed" and task.question.subject
            if subject and not self.people.pending() and (posts := self._posts(subject)):
                is_reply = bool(self._replying(posts[-1]))
                message = self._add("" if is_reply else f"@{task.bot}", request, posts[-1])
                if message and (is_reply or len(unfinished) == 1):
                    self._answers.append((message, subject))
                return

    def _choose(self):
        """Either of them presses a choice that is shown."""
        if not self.people.pending() and (posts := [post for post in self._posts("asks:") if post.buttons]):
            post = self.chance.choice(posts)
            self._choices += [(label, re.search(MARK, post.text)[0]) for label in post.buttons]
            for _ in range(self.chance.choice([1, 1, 2])):
                label, value = self.chance.choice(list(post.buttons.items()))
                self.people.press_as(post, post.text, label, value, self.chance.choice(self.people.names))

    def _change(self):
        posts = [post for post in self._posts("touch" if self.host else "wish") if "Approve" in post.buttons]
        if posts and not self.people.pending():
            request = self.people.requests[re.search(MARK, posts[-1].text)[0]]
            self._add("", request, self.chance.choice([posts[-1], None]))

    def _change_while_away(self):
        """The host goes while its approval is open, so that a pause may come before it has the reply."""
        if not self.host.is_away and any(task.open_approval for _, task in self._tasks()):
            self.host.go()
            self._change()
            self._back_at = self.crew.clock.now + self.chance.choice([0, 0, 600])

    def _come(self):
        if self.crew.clock.now >= self._back_at:
            self.host.come()

    def _stop_by_id(self):
        """Unlike a plain `stop`, this leaves her other requests alone."""
        if running := [(each, task) for each, task in self._tasks() if task.state == "running" and task.attempts]:
            request, task = self.chance.choice(running)
            self.people.alice_said["stop"] += 1
            self.people.say(f"stop {task.id}", "alice", request.said)

    def _write_as_bob(self):
        """In the thread, or in reply to a question or an approval."""
        if "bob" in self.people.names and len(self._bobs) < MOST_OF_BOBS:
            quoted = self.chance.choice([None, *self._posts("asks:")[-1:], *self._posts("wish")[-1:]])
            first, words = next(iter(self.people.requests.values())), f"bobword{len(self._bobs)}"
            self._bobs.append(self.people.say(words, "bob", first.said, **self._replying(quoted)))

    def _add(self, names, request, quoted=None):
        has_room = len(self.people.requests) < MOST_MESSAGES
        return has_room and self.people.add(names, request.said, **self._replying(quoted))

    def _replying(self, post):
        return {"quoting": post} if post and self.schedule.service.quotes == "anywhere" else {}

    def _posts(self, words):
        return [post for post in self.chat.posts if words in post.text] if self.chaos.is_free("api") else []

    def _tasks(self):
        return [(each, task) for each in self.people.requests.values() if (task := self.crew.task(each.said))]


def _repeated(items):
    return [each for each, n in Counter(items).items() if n > 1]
