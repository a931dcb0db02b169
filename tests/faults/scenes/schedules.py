"""The scene of a request that runs every quarter of an hour. Some occurrences are missed, and Bob tries to pause it.

No occurrence may have two runs, and the last must have one unless the schedule is suspended. Each run must be announced
and answered once. Beside it, a job for one time and a reminder fall due, and Alice snoozes the reminder. The job must
run once, and the reminder must come once, and once more for each snooze.
"""

import re
from collections import Counter

from tests.crews import question
from tests.fakes.chat import Place
from tests.faults.bots import MARK, Turn, answer
from tests.faults.scenes.scene import Scene
from tests.schedules import ASKING, reminder, reminders, runs, scheduled, will_draft
from threadcrew.domain.task.effects import RunSchedule
from threadcrew.store import keys

EVERY_S = 900
REQUEST = "Summarise the quarter"


def _beside(post):
    """Its place. Where every post outside a thread begins one, that of such a post is the room."""
    return Place(post.place.room) if post.place.thread == post.id else post.place


class Schedules(Scene):
    most_requests = 1

    def set_up(self):
        self._bots, self._turns = self.chance.choice([["writer"], ["writer"], ["researcher", "editor"]]), []
        self._said, self._id = self._make(scheduled("*/15 * * * *", request=REQUEST, bots=self._bots))
        self._made_at, self._snoozes = self.crew.clock.now, 0
        _, self._single = self._make(scheduled("", in_minutes=self.chance.choice([5, 20]), bots=self._bots))
        self._asked_to_remind, self._reminder = self._make(reminder(in_minutes=5))
        self._go_to_an_occurrence()

    def _make(self, draft):
        will_draft(self.crew.model, draft)
        said = self.crew.tell(self.chat, ASKING)
        if shown := question(self.chat, said):
            self.crew.press(self.chat, shown, "Schedule")
        return said, self.crew.task(said).id

    def moves(self):
        own = {self._go_to_an_occurrence: 1, self._signal_again: 6, self._meddle: 0.5, self._snooze: 4}
        return own | {self.schedule.wait_if_idle: 10}

    def reply_unasked(self, call, dispatch):
        turn = Turn(call.bot, f"run{dispatch.task}", dispatch.task, dispatch.attempt, call.system + call.user)
        self._turns.append(turn)
        return None if call.bot == "report" else answer(turn)

    @property
    def is_at_rest(self):
        return not self.crew.store.overdue(self.crew.clock.now).schedules

    def breaches(self, seen):
        tasks = self._runs()
        yield from self._of_the_occurrences([task for task in tasks if task.schedule == self._id], seen)
        yield from self._of_the_single_run(sum(task.schedule == self._single for task in tasks), seen)
        yield from self._of_the_reminder(seen)
        yield from self._of_the_posts(tasks, seen)
        if any(n > 1 for n in Counter((turn.task, turn.attempt) for turn in self._turns).values()):
            yield 2, "an attempt of a run ran twice"
        yield from ((5, f"a run saw {mark}") for turn in self._turns for mark in re.findall(MARK, turn.seen))

    @property
    def counts(self):
        return {"scheduled runs": len(self._runs()), "snoozes": self._snoozes_taken()}

    def _of_the_occurrences(self, tasks, seen):
        begun = [self.crew.store.tasks.envelope(task.id).message.sent_at // EVERY_S for task in tasks]
        if len(set(begun)) < len(begun) or self._made_at // EVERY_S in begun:
            yield 2, "an occurrence ran twice, or a run had none"
        if self.crew.clock.now // EVERY_S not in begun and not any("suspended" in post.text for post in seen.posts):
            yield 3, "the last occurrence has not run, and nobody was told why"
        if self.crew.store.schedules.get(self._id).state == "paused":
            yield 6, "the schedule was paused, and not by its author"

    def _of_the_single_run(self, count, seen):
        if count > 1:
            yield 2, "a job for one time ran twice"
        if not (count or self._is_still_to_come(self._single, seen)):
            yield 3, "a job for one time has not run, and nobody was told why"

    def _of_the_reminder(self, seen):
        come, owed = len(reminders(self.chat)), 1 + self._snoozes_taken()
        if come > owed + seen.doubts or owed > 1 + self._snoozes:
            yield 2, "a reminder or a snooze came twice"
        if come + self._is_still_to_come(self._reminder, seen) < owed:
            yield 3, "a reminder or a snooze has not come"

    def _is_still_to_come(self, schedule_id, seen):
        is_told = any("suspended" in post.text and schedule_id in post.text for post in seen.posts)
        return is_told or (self.crew.store.schedules.get(schedule_id).next_at or 0) > self.crew.clock.now

    def _snoozes_taken(self):
        return sum(each.event == "schedule_snoozed" for each in self.crew.store.audit.between())

    def _of_the_posts(self, tasks, seen):
        announced, answers = runs(self.chat), Counter()
        for post in seen.posts:
            if found := re.search(r"answer:(\w+):run([^:]+):", post.text):
                answers[found.groups()] += 1
                if _beside(post) not in map(_beside, announced):
                    yield 5, f"the run {found[2]} was answered in another conversation"
        if len(announced) < len(tasks):
            yield 3, "a run was not announced"
        if len(announced) - len(tasks) + answers.total() - len(answers) + seen.repeats > seen.doubts:
            yield 2, "a run was announced or answered twice"
        for task in tasks:
            finished = self._bots if task.state == "done" else self._bots[: task.step]
            if missing := [bot for bot in finished if (bot, task.id) not in answers]:
                yield 3, f"the run {task.id} lacks the answers of {missing}"
            elif task.state != "done" and not any(task.id in post.text for post in seen.posts):
                yield 3, f"the run {task.id} is {task.state} without a word"

    def _runs(self):
        ids = {key.partition.removeprefix(keys.TASK) for key in self.crew.table.rows if key.sort == "ENVELOPE"}
        return [task for task in map(self.crew.store.tasks.get, sorted(ids)) if task and task.schedule]

    def _go_to_an_occurrence(self):
        """Now and then, one is missed."""
        self.schedule.go_to((self.crew.clock.now // EVERY_S + self.chance.choice([1, 1, 1, 3])) * EVERY_S)

    def _signal_again(self):
        self.chaos.note(
            "signal doubled", signal := RunSchedule(self.chance.choice([self._id, self._single, self._reminder]))
        )
        self.crew.signals.append(signal)

    def _meddle(self):
        if self.chat.name != "web":
            self.people.say(f"schedules pause {self._id}", "bob", self._said)

    def _snooze(self):
        """Once for each time that the reminder has come, by its button or in words."""
        if self.chaos.is_free("api") and len(come := reminders(self.chat)) > self._snoozes:
            self._snoozes += 1
            if (button := come[-1].buttons.get("In 20 minutes")) and self.chance.random() < 0.5:
                self.people.press_as(come[-1], come[-1].text, "In 20 minutes", button, "alice")
            else:
                self.people.say(f"snooze {self._reminder} 5 minutes", "alice", self._asked_to_remind)
