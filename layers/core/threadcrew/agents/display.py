"""What the room sees while a model works: that a bot is typing, and then its answer so far."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from threadcrew.agents.models.request import Listener
from threadcrew.agents.models.session import Listen
from threadcrew.deployment import Deployment
from threadcrew.domain.task import lifecycle, streaming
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
        began = deployment.clock()
        self._typing_at, self._show_at = began + _TYPING_AFTER_S, began + streaming.FIRST_AFTER_S

    def listening(self, secrets: Sequence[str]) -> Listen | None:
        """Return a factory of listeners for one model's text, or None if this answer is not streamed."""

        def listen(opens_think: bool | None, so_far: str) -> Listener:
            self._reply = _UnfinishedReply(secrets, opens_think, so_far)
            return self._on_text

        return listen if self._platform.stream_every_s and streaming.is_wanted(self._task) else None

    async def keep_up(self) -> None:
        """Update the typing indicator and the partial answer, until cancelled."""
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
        def rule(task: Task, tx: Transaction) -> Change:
            is_ours = lifecycle.holds(task, self._task.attempts)
            return streaming.show(task, text, tx.now, self._platform.stream_every_s) if is_ours else change(task)

        try:
            transition(self._deployment, self._task.id, rule)
            self._shown, self._typing_at = text, self._deployment.clock() + streaming.STALLED_AFTER_S
        except Exception:
            log.exception("streamed post not stored", task=self._task.id)
