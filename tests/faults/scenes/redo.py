"""The scene of `redo`, said while results come in, crews are stopped, and all that runs is lost.

Each redo must open one task, or be refused for a true reason. It runs no step before its own, and each of its steps
must see exactly the results that the chat shows for the crew that it took over, followed by its own.
"""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from tests.fakes.models import REPORT, Use
from tests.fakes.prompts import texts_in
from tests.faults.scenes.scene import Scene

CREW = "researcher", "writer", "editor"
RESULT = r"result:(\w+):(\w+):(\d+):"
"""A result names its bot, its task and its attempt."""
BEGUN = r"Task `?(\w+)`? runs `?(\w+)`? again from step (\d)"
TRUE_REASONS = "refusal.redo_unfinished", "refusal.redo_never_finished"
MOST_REDOS = 5


class Asked(NamedTuple):
    bot: str
    task: str
    attempt: int
    invocation: object
    request: str
    results: list


class Redo(Scene):
    """One crew has finished before the faults begin. Its conversation has none of the marked requests."""

    most_requests, bursts = 1, (1,)

    def set_up(self):
        self._asked, self._redos, self._job = [], {}, None
        self.crew.model.reply = lambda call: self._answer(call, self._only_task(), 0)
        self._first = self.crew.tell(self.chat, f"@{' @'.join(CREW)} first job")
        self.crew.wait(5)
        self._conversation = self.crew.task(self._first).address.conversation

    def moves(self):
        own = {self._redo: 1.5, self._redo_if_idle: 15, self._ask_another_crew: 0.4, self._stop: 0.4, self._continue: 1}
        return own | {self.schedule.wait_if_idle: 15, self.people.redeliver: 6, self.schedule.lose_all_but_the_table: 1}

    def reply_unasked(self, call, dispatch):
        given = [found for text in texts_in("result", call.user) for found in re.findall(RESULT, text)]
        self._asked.append(Asked(call.bot, dispatch.task, dispatch.attempt, self.chaos.current, call.request, given))
        return self._answer(call, dispatch.task, dispatch.attempt)

    def breaches(self, seen):
        texts = [post.text for post in seen.posts if post.place == self._first.place]
        posted = Counter(found for text in texts for found in re.findall(RESULT, text))
        begun = Counter(found for text in texts for found in re.findall(BEGUN, text))
        if sum(count - 1 for count in (*posted.values(), *begun.values())) > seen.doubts:
            yield 2, f"posted twice: {[each for each, count in (posted + begun).items() if count > 1]}"
        results = defaultdict(dict)
        for result in posted:
            if results[result[1]].setdefault(result[0], result) != result:
                yield 2, f"{result[0]} has two results in {result[1]}"
        workers = Counter(each[:2] for each in {(each.task, each.attempt, each.invocation) for each in self._asked})
        yield from ((2, f"attempt {each} ran twice") for each, count in workers.items() if count > 1)
        origins = {task: (earlier, int(number) - 1) for task, earlier, number in begun}
        tasks = {words: self.crew.task(message.said) for words, (message, _) in self._redos.items()}
        if strays := origins.keys() - {task.id for task in tasks.values() if task}:
            yield 2, f"nobody asked for the redos {strays}"
        for words, task in tasks.items():
            yield from self._breaches_of(words, task, origins, results, texts)

    @property
    def counts(self):
        tasks = filter(None, (self.crew.task(message.said) for message, _ in self._redos.values()))
        return Counter(f"redos {task.state}" for task in tasks)

    def _breaches_of(self, words, task, origins, results, texts):
        message, start = self._redos[words]
        if task is None:
            yield 1, f"{words} has no task"
            return
        if (shown := self.chat.statuses(message.said)[-1:]) != [task.status]:
            yield 3, f"{words} is {task.state}, and shows as {shown}"
        if task.state == "refused":
            if task.reason.key not in TRUE_REASONS or task.id in origins:
                yield 3, f"{words} was refused: {task.reason}"
            return
        if origins.get(task.id, (None, None))[1] != start:
            yield 3, f"{words} was not said to begin at its step"
            return
        finished = list(CREW[start : task.step])
        if sorted(results[task.id]) != sorted(finished):
            yield 3, f"{words} has the results of {list(results[task.id])} in place of {finished}"
        if task.state == "done" and not (task.reason or any(f"report on {task.id}" in text for text in texts)):
            yield 3, f"{words} has no report"
        for asked in (each for each in self._asked if each.task == task.id):
            yield from _breaches_in(asked, words, origins, results)

    def _answer(self, call, task, attempt):
        if call.bot == "report":
            return Use("final_report", **REPORT | {"result": "", "result_step": 3, "conflicts": f"report on {task}"})
        return f"result:{call.bot}:{task}:{attempt}:"

    def _only_task(self):
        return next(self.crew.store.tasks.unfinished()).id

    # The moves

    def _redo(self):
        if len(self._redos) < MOST_REDOS:
            start, words = self.chance.randrange(len(CREW)), f"again{len(self._redos)}."
            named = self.chance.choice(["", "", f"{self.crew.task(self._first).id} "])
            self._redos[words] = self._say(f"redo {named}{start + 1} {words}"), start

    def _redo_if_idle(self):
        """Alice answers as soon as a crew has ended, while its posts and signals may still be on their way."""
        if not (self.people.pending() or self.crew.store.conversations.get(self._conversation).crews):
            self._redo()

    def _ask_another_crew(self):
        self._job = self._job or self._say(f"@{' @'.join(CREW)} second job")

    def _stop(self):
        self.people.alice_said["stop"] += 1
        self._say("stop")

    def _continue(self):
        self.people.alice_said["continue"] += 1
        self._say("continue")

    def _say(self, text):
        return self.people.say(text, "alice", self._first)


def _breaches_in(asked, words, origins, results):
    earlier, start = origins[asked.task]
    step = len(CREW) if asked.bot == "report" else CREW.index(asked.bot)
    if step < start:
        yield 2, f"{words} ran the finished step of {asked.bot} again"
    if asked.request.count(words) != 1 or asked.request.count(" job") != 1:
        yield 9, f"{asked.bot} was asked {asked.request!r} for {words}"
    expected = [_result_of(asked.task, index, origins, results) for index in range(step)]
    discarded = [_result_of(earlier, step, origins, results, or_older=True)] if step == start else []
    accepted = results[asked.task].get(asked.bot)
    if accepted and int(accepted[2]) > asked.attempt:  # it was given up, and may have thawed after later results came
        is_right = asked.results[:step] == expected
    else:
        is_right = asked.results == [*expected, *filter(None, discarded)]
    if not is_right:
        yield 5, f"{asked.bot} saw {asked.results} for {words}, in place of {expected} and {discarded}"


def _result_of(task, index, origins, results, *, or_older=False):
    """The posted result that counts for a task's step. A redo's first step has the old one until it has finished."""
    earlier, start = origins.get(task, (None, -1))
    own = results[task].get(CREW[index])
    if index < start or (or_older and index == start and not own):
        return _result_of(earlier, index, origins, results, or_older=or_older)
    return own
