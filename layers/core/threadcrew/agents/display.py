"""What the room sees while a model works: that a bot is typing, its tool calls, and its answer so far."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from threadcrew.agents.models.request import Listener
from threadcrew.agents.models.session import Listen
from threadcrew.agents.tools.tool import Interrupted, Tool
from threadcrew.deployment import Deployment
from threadcrew.domain.messages.posts import Mark
from threadcrew.domain.task import lifecycle, streaming, tool_progress
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.task import Task
from threadcrew.domain.text.reasoning import without_reasoning
from threadcrew.domain.text.unfinished_text import showable
from threadcrew.log import log
from threadcrew.platforms import platform_at
from threadcrew.tasks.commits import transition
from threadcrew.tasks.transaction import Transaction

_TICK_S = 0.25
_TYPING_AFTER_S = 1


@dataclass
class _UnfinishedReply:
    secrets: Sequence[str] = ()
    opens_think: bool | None = None
    so_far: str = ""
    """The earlier part of the answer, which this reply continues."""
    pieces: list[str] = field(default_factory=list)

    @property
    def showable(self) -> str:
        """The text that is safe to show. Empty if the model might be in the middle of its reasoning."""
        if self.opens_think is None:
            return ""
        received = "".join(self.pieces).encode(errors="replace").decode()
        return showable(self.so_far + without_reasoning(received, self.opens_think, is_whole=False), self.secrets)


class Display:
    def __init__(self, deployment: Deployment, task: Task) -> None:
        self._deployment = deployment
        self._task = task
        self._platform = platform_at(task.address)
        self._reply = _UnfinishedReply()
        self._shown = ""
        self._edit_at: float | None = None
        """When to edit the checklist, if it lacks the latest calls."""
        began = deployment.clock()
        self._typing_at, self._show_at = began + _TYPING_AFTER_S, began + streaming.FIRST_AFTER_S

    def listening(self, secrets: Sequence[str]) -> Listen | None:
        """Return a factory of listeners for one model's text, or None if this answer is not streamed."""

        def listen(opens_think: bool | None, so_far: str) -> Listener:
            self._reply = _UnfinishedReply(secrets, opens_think, so_far)
            return self._on_text

        return listen if self._platform.stream_every_s and streaming.is_wanted(self._task) else None

    @contextmanager
    def calling(self, tool: Tool) -> Iterator[None]:
        """Show a call in the checklist while it runs, and then how it has ended."""
        if (words := tool_progress.words_for(self._task, tool.spec.name, tool.grant)) is None:
            yield
            return
        self._reply, self._shown = _UnfinishedReply(), ""  # what came before a call is no part of the answer
        self._log(lambda task, now, every_s: tool_progress.begin(task, words, now, every_s))
        mark = Mark.FAILED
        try:
            yield
            mark = Mark.DONE
        except Interrupted as interruption:
            mark = Mark.FAILED if interruption.result.error else Mark.DONE
            raise
        finally:
            self._log(lambda task, now, every_s: tool_progress.end(task, mark, now, every_s))

    async def keep_up(self) -> None:
        """Update the typing indicator, the checklist and the partial answer, until cancelled."""
        while True:
            await asyncio.sleep(_TICK_S)
            self._update()

    def _on_text(self, piece: str, *, has_thoughts: bool = False) -> None:
        self._reply.pieces.append(piece)
        if has_thoughts:
            self._reply.opens_think = False
        self._update()

    def _update(self) -> None:
        now, platform = self._deployment.clock(), self._platform
        if self._edit_at is not None and now >= self._edit_at:
            self._log(tool_progress.catch_up)
        if self._reply.pieces and now >= self._show_at:
            text = self._reply.showable
            if text and text != self._shown:
                self._show(text)
            now = self._deployment.clock()
            self._show_at = now + streaming.pause_s(self._task, now, platform.stream_every_s)
        if platform.typing_lasts_s and now >= self._typing_at:
            self._typing_at = now + platform.typing_lasts_s
            self._deployment.send([streaming.typing(self._task)])

    def _show(self, text: str) -> None:
        if self._apply(lambda task, now: streaming.show(task, text, now, self._platform.stream_every_s)):
            self._shown, self._typing_at = text, self._deployment.clock() + streaming.STALLED_AFTER_S

    def _log(self, rule: Callable[[Task, float, float], Change]) -> None:
        every_s = self._platform.edit_every_s
        task = self._apply(lambda task, now: rule(task, now, every_s))
        is_ours = task and lifecycle.holds(task, self._task.attempts)
        self._edit_at = tool_progress.next_edit_at(task, every_s) if task and is_ours else None

    def _apply(self, rule: Callable[[Task, float], Change]) -> Task | None:
        """Change the task, if this attempt still holds it. A failure is only logged, so that the step goes on."""

        def guarded(task: Task, transaction: Transaction) -> Change:
            return rule(task, transaction.now) if lifecycle.holds(task, self._task.attempts) else change(task)

        try:
            return transition(self._deployment, self._task.id, guarded)
        except Exception:
            log.exception("progress not stored", task=self._task.id)
            return None
