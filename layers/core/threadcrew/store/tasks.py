from collections.abc import Iterable, Iterator
from itertools import islice

import msgspec

from threadcrew.domain.messages import bursts, hinted
from threadcrew.domain.messages.message import Address, Envelope, Message
from threadcrew.domain.messages.posts import Slot
from threadcrew.domain.messages.tombstones import Copy
from threadcrew.domain.task.attempt_results import Report
from threadcrew.domain.task.hints import HintState
from threadcrew.domain.task.task import FinishedStep, Task
from threadcrew.domain.task.transcripts import Transcript
from threadcrew.store import keys
from threadcrew.store.reader import END_OF_TIME, Reader

_LAST_SORTABLE = 1e10 - 1


class Tasks(Reader):
    """Tasks and what is stored with them. Lists across tasks may lag by a moment."""

    def get(self, task_id: str) -> Task | None:
        return self._get(keys.task(task_id), Task)

    def many(self, ids: Iterable[str]) -> list[Task]:
        """The tasks with these ids, oldest first."""
        return sorted(self._get_many([keys.task(task_id) for task_id in ids], Task), key=lambda task: task.created_at)

    def envelope(self, task_id: str) -> Envelope:
        envelope = self._get(keys.envelope(task_id), Envelope)
        assert envelope, "a task is stored with its envelope"
        return envelope

    def envelopes(self, ids: Iterable[str]) -> dict[str, Envelope]:
        return {each.task: each for each in self._get_many(list(map(keys.envelope, ids)), Envelope)}

    def messages_of(self, task: Task) -> list[Message]:
        """The message that opened a task, followed by the rest of its burst."""
        return [each.message for each in self._envelopes_of(task)]

    def request_of(self, task: Task) -> Message:
        """The task's request: its messages and the hints that it has kept. A redo's begins with the one taken over."""
        first, *rest = self._envelopes_of(task)
        if task.features.redo:
            from threadcrew.domain.task import redo  # other requests' cold starts do without it

            first = first.replace(message=redo.restated(first.message))
        request = bursts.merged([first, *rest], task.spoken)
        if not (kept := [hint for hint in task.features.hints if hint.state is HintState.KEPT]):
            return request
        envelopes = self.envelopes({each for hint in kept for each in hint.envelopes})
        messages = (hinted.message_of(task, hint, request, envelopes) for hint in kept)
        return hinted.added_to(request, list(filter(None, messages)))

    def _envelopes_of(self, task: Task) -> list[Envelope]:
        later = self.envelopes(each.envelope for each in task.joined) if task.joined else {}
        return [self.envelope(task.id), *(later[each.envelope] for each in task.joined)]

    def finished_steps(self, task_id: str) -> list[FinishedStep]:
        return list(self._query(keys.step(task_id), FinishedStep))

    def holders_of_results(self, task_id: str) -> list[str]:
        """The ids of a task and of the redos that have taken over any of its results."""
        return [task_id, *(copy.holder for copy in self._query(keys.copy_of_results(task_id), Copy))]

    def transcript(self, task: Task) -> Transcript:
        """The transcript of the task's current step."""
        return (task.tooling and self._get(keys.transcript(task.id, task.step), Transcript)) or Transcript()

    def transcripts(self, task: Task) -> dict[int, Transcript]:
        """A task's transcripts, by step number."""
        found = ((step, self._get(keys.transcript(task.id, step), Transcript)) for step in range(task.step + 1))
        return {step: transcript for step, transcript in found if transcript}

    def report(self, task_id: str) -> Report | None:
        return self._get(keys.report(task_id), Report)

    def slot(self, task_id: str, name: str) -> Slot | None:
        return self._get(keys.slot(task_id, name), Slot)

    def room_of(self, task_id: str) -> Address | None:
        return self._get(keys.room_of_task(task_id), Address)

    def unfinished_in_room(self, address: Address) -> list[Task]:
        return [task for task in self.many(self._query(keys.unfinished(address), str, page=1000)) if task.unfinished]

    def unfinished(self, since: float = 0, until: float = END_OF_TIME) -> Iterator[Task]:
        """The unfinished tasks, newest first."""
        listed = self._listed(keys.UNFINISHED_TASKS, Task, lambda task: task.created_at, since, until)
        return (task for task in listed if task.unfinished)

    def finished(self, since: float = 0, until: float = END_OF_TIME) -> Iterator[Task]:
        """The finished tasks, the most recently ended first."""
        return self._listed(keys.FINISHED_TASKS, Task, lambda task: task.updated_at, since, until)

    def of_person(
        self, identity: str, until: float = END_OF_TIME, at_once: int = 100
    ) -> Iterator[tuple[float, Task | None]]:
        """A person's tasks with the times they were stored, newest first. None stands for a deleted task."""
        platform, _, author = identity.partition(":")
        before = keys.sortable(min(until + 0.001, _LAST_SORTABLE))
        prefix = keys.request_of_author(platform, author)
        bodies = self._table.query(prefix, before=before, newest_first=True, page=at_once)
        requests = filter(None, (msgspec.json.decode(body, type=tuple[float, str] | None) for body in bodies))
        while page := list(islice(requests, at_once)):
            tasks = {task.id: task for task in self.many({task for _, task in page})}
            yield from ((at, tasks.get(task)) for at, task in page)

    def last_name_of(self, identity: str) -> str:
        """A person's name in their last task, or "" if that task has been deleted."""
        _, task = next(self.of_person(identity, at_once=1), (0, None))
        return task.author.name if task else ""


class Counts(Reader):
    """The counts that limits are checked against. Each stops counting at `up_to`."""

    def waiting_for_bot(self, bot: str, up_to: int) -> int:
        return self._count(keys.waiting_for_bot(bot), up_to)

    def waiting_of_author(self, platform: str, author: str, up_to: int) -> int:
        return self._count(keys.waiting_of_author(platform, author), up_to)

    def waits_of_author(self, platform: str, author: str, up_to: int) -> int:
        return self._count(keys.wait_of_author(platform, author), up_to)

    def calls_from(self, peer: str, up_to: int) -> int:
        return self._count(keys.call_from(peer), up_to)

    def is_claimed(self, name: str) -> bool:
        """Whether an idempotency key is taken. Reading it is cheaper than a write that is refused."""
        return self._table.get(keys.claim(name)) is not None

    def requests_of_author(self, platform: str, author: str, since: float, up_to: int) -> int:
        return self._count(keys.request_of_author(platform, author), up_to, after=keys.sortable(since))
