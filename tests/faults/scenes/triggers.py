"""The scene of a trigger whose events come alone or in storms, with one key, several or none.

A sender repeats an event until it is acknowledged, and now and then once more, at once or much later. Each event must
be stored once and have one task, by itself or gathered. Each task must be answered once, and count its events rightly.

Meanwhile the daily summaries of two days fall due, and sweeps are doubled. Each owner's chat must get each one once.
"""

import re
from collections import Counter
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import pairwise

from tests.faults.bots import Turn, answer
from tests.faults.chaos import Invocation
from tests.faults.scenes.scene import Scene
from tests.triggers import arrive, section_in
from threadcrew.domain.task.effects import RunTrigger
from threadcrew.store import Conflict, keys

MOST_EVENTS = 24
_PERIOD = re.compile(r"Summary of (\S+ [\d:]+) to (\S+ [\d:]+)")


class Triggers(Scene):
    most_requests = 1

    def set_up(self):
        due = datetime.fromtimestamp((self.crew.clock.now // 60 + self.chance.choice([6, 10, 15])) * 60, UTC)
        self.crew.sign_up("owner", owner=True)
        if hasattr(self.chat, "open_direct_chat"):
            self.chat.open_direct_chat("olivia")
        self.crew.configure(triggers={"ci": section_in(self.crew, self.chat, key="host")}, daily_summary=f"{due:%H:%M}")
        self._summary_at = due.timestamp()
        self._periods = list(pairwise(f"{due - timedelta(days):%Y-%m-%d %H:%M}" for days in (2, 1, 0)))
        self._hosts = self.chance.choice([["db"], ["db", "web", None], [None]])
        self._sent, self._unacknowledged, self._turns = [], [], []
        self._happen()

    def moves(self):
        own = {self._happen: 6, self._repeat: 8, self._signal_again: 4, self._sweep_twice: 3}
        return own | {self.schedule.lose_all_but_the_table: 1}

    def ready(self):
        for body in self._unacknowledged:
            yield Invocation("api", partial(self._deliver, body), body["id"], owner=self.crew), lambda: None

    def reply_unasked(self, call, dispatch):
        self._turns.append(turn := Turn(call.bot, f"run{dispatch.task}", dispatch.task, dispatch.attempt, call.user))
        return answer(turn)

    @property
    def is_at_rest(self):
        return not self._unacknowledged and self.crew.clock.now > self._summary_at + 180

    @property
    def counts(self):
        return Counter(f"events {event.outcome}" for event in self.crew.store.events.since("ci", 0))

    def breaches(self, seen):
        events = [event for event in self.crew.store.events.since("ci", 0) if event.outcome != "duplicate"]
        tasks = self._tasks()
        yield from self._of_the_events(events, tasks, seen)
        yield from self._of_the_posts(tasks, seen)
        yield from self._of_the_summaries(seen)
        if any(n > 1 for n in Counter((turn.task, turn.attempt) for turn in self._turns).values()):
            yield 2, "an attempt of an event's task ran twice"

    def _of_the_events(self, events, tasks, seen):
        if len(events) != len(self._sent):
            yield 1 if len(events) < len(self._sent) else 2, f"{len(self._sent)} events were stored as {len(events)}"
        audited = Counter(each.reason.split()[0] for each in self.crew.store.audit.between() if "event_" in each.event)
        is_suspended = self.crew.store.triggers.get("ci").state == "suspended"
        knows_of_loop = any("seems to set itself off" in post.text for post in seen.posts)
        for event in events:
            is_explained = is_suspended or (event.reason == "reason.trigger_loop" and knows_of_loop)
            if event.task not in tasks and not (event.outcome == "refused" and is_explained):
                yield 3, f"the event {event.id} is {event.outcome}, and has no task"
            elif event.outcome != "refused" and audited[event.id] != 1:
                yield 2, f"the event {event.id} has {audited[event.id]} outcomes in the audit"
        counted = Counter(event.task for event in events)
        for task in tasks.values():
            if task.features.firing.events != counted[task.id]:
                yield 9, f"{task.id} was told of {task.features.firing.events} events, and has {counted[task.id]}"

    def _of_the_posts(self, tasks, seen):
        answers = Counter(found[1] for post in seen.posts if (found := re.search(r"answer:\w+:run([^:]+):", post.text)))
        if answers.total() - len(answers) + seen.repeats > seen.doubts:
            yield 2, "an event was answered twice"
        refusals = sum("could not tell who you are" in post.text for post in seen.posts)
        for task in tasks.values():
            if task.state == "refused" and refusals:  # a look-up failed when the event was ten minutes old
                refusals -= 1
            elif task.state == "done" and task.id not in answers:
                yield 3, f"{task.id} lacks its answer"
            elif task.state != "done" and not any(task.id in post.text for post in seen.posts):
                yield 3, f"{task.id} is {task.state} without a word"

    def _of_the_summaries(self, seen):
        """If no sweep gets through before the second is due, there is no first, since none has been posted yet."""
        rooms = self.crew.store.rooms
        chats = [([entry.text for entry in rooms.back_from("owner", rooms.get("owner").last, 100)], 0)]
        chats += [([post.text for post in seen.posts], seen.doubts)] if self.chat.name != "web" else []
        for texts, doubts in chats:
            periods = Counter(found.groups() for found in map(_PERIOD.search, texts) if found)
            if periods.total() - len(periods) > doubts or periods.keys() - self._periods:
                yield 2, f"a day has two summaries: {dict(periods)}"
            if self._periods[-1] not in periods:
                yield 3, "the day's summary was not posted"

    def _sweep_twice(self):
        self.chaos.note("sweep doubled")
        for _ in range(2):
            self.chaos.start(self.crew.sweeper())

    def _tasks(self):
        ids = {key.partition.removeprefix(keys.TASK) for key in self.crew.table.rows if key.sort == "ENVELOPE"}
        return {task.id: task for task in map(self.crew.store.tasks.get, sorted(ids)) if task and task.features.firing}

    def _happen(self):
        for _ in range(min(self.chance.choice([1, 1, 2, 9]), MOST_EVENTS - len(self._sent))):
            self._sent.append(body := {"id": f"event-{len(self._sent)}", "host": self.chance.choice(self._hosts)})
            self._unacknowledged.append(body)

    def _repeat(self):
        self.chaos.note("event doubled")
        self._unacknowledged.append(self.chance.choice(self._sent))

    def _deliver(self, body):
        try:
            arrive(self.crew, body, body["id"])
        except Conflict:
            return
        if body in self._unacknowledged:
            self._unacknowledged.remove(body)

    def _signal_again(self):
        self.chaos.note("signal doubled", signal := RunTrigger("ci"))
        self.crew.signals.append(signal)
