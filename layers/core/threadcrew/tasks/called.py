"""A task that a peer has called for has no room. Its news goes out as letters."""

from collections.abc import Iterator

from threadcrew.domain import serving
from threadcrew.domain.call_letters import Started
from threadcrew.domain.changes import Effect, Elsewhere
from threadcrew.domain.letters import Send
from threadcrew.domain.posts import Answer, Content
from threadcrew.domain.tasks import Task
from threadcrew.store import Batch


def redirected(batch: Batch, before: Task | None, task: Task, effects: list[Effect]) -> Iterator[Effect]:
    """An ending is kept too, for a caller that asks again."""
    caller = task.caller
    assert caller
    yield from (effect for effect in effects if not isinstance(effect, Content | Elsewhere))
    answer = next((effect for effect in effects if isinstance(effect, Answer)), None)
    if news := serving.news(before, task, answer):
        yield Send(caller.peer, news, caller.key)
        if not isinstance(news, Started):
            batch.put_call_ending(task.id, news)
