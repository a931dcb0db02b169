"""A peer's call has no room here, so its posts become peer messages."""

from collections.abc import Iterator

from threadcrew.domain.federation import served_calls
from threadcrew.domain.federation.call_messages import Started
from threadcrew.domain.federation.peer_messages import Send
from threadcrew.domain.messages.posts import Answer, Content
from threadcrew.domain.task.effects import Effect, Elsewhere
from threadcrew.domain.task.task import Task
from threadcrew.store import Batch


def redirected(batch: Batch, before: Task | None, task: Task, effects: list[Effect]) -> Iterator[Effect]:
    """Replaces the posts among the effects with a reply to the caller. A final reply is stored, for repeated calls."""
    caller = task.caller
    assert caller
    yield from (effect for effect in effects if not isinstance(effect, Content | Elsewhere))
    answer = next((effect for effect in effects if isinstance(effect, Answer)), None)
    if news := served_calls.news(before, task, answer):
        yield Send(caller.peer, news, caller.key)
        if not isinstance(news, Started):
            batch.put_call_ending(task.id, news)
