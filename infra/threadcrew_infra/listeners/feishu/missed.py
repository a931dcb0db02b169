"""Goes through the app's chats, and passes on what was said while no listener ran."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Mapping

from threadcrew.platforms import http
from threadcrew.platforms.content import Node, nodes, string
from threadcrew.platforms.contract import RateLimited
from threadcrew.platforms.feishu import reads
from threadcrew.platforms.feishu.api import Api
from threadcrew_infra.listeners.feishu.direct_chats import DirectChats
from threadcrew_infra.listeners.feishu.history import ChatHistory
from threadcrew_infra.listeners.watched_rooms import WatchedRooms
from threadcrew_infra.platforms.contract import Setup

PAUSE_S = 0.1
"""The pause before each call. Feishu allows 1,000 a minute, and the bots need some to read their threads."""

_TRIES, _LONGEST_WAIT_S = 3, 60

log = logging.getLogger(__name__)


class MissedMessages:
    """After a failure, reading resumes with the unread chats."""

    def __init__(
        self,
        setup: Setup,
        direct_chats: DirectChats,
        forward: Callable[[Node], Awaitable[object]],
        watched: WatchedRooms,
        since: float,
    ) -> None:
        self._app, self._credentials, self._api = setup.app, setup.credentials, Api(setup.credentials)
        self._direct_chats, self._forward, self._watched, self._since = direct_chats, forward, watched, since
        self._unread: deque[tuple[str, bool]] | None = None
        """Each chat's id, and whether it is a direct one."""
        self._is_cancelled = threading.Event()

    async def pass_on(self) -> bool:
        """Forward them, and return whether that is finished."""
        try:
            if self._unread is None:
                self._unread = await asyncio.to_thread(self._chats)
            while self._unread:
                self._unread.rotate(-1)  # a chat that fails comes last at the next try
                await self._read(*self._unread[-1])
                self._unread.pop()
        except asyncio.CancelledError:
            self._is_cancelled.set()
            raise
        except Exception as error:
            log.warning("Missed messages wait, because Feishu did not list them (%s).", type(error).__name__)
            return False
        return True

    def _chats(self) -> deque[tuple[str, bool]]:
        pages = reads.listed(self._get, "im/v1/chats", {"page_size": 100})
        groups = [(string(each, "chat_id"), False) for page in pages for each in nodes(page.items)]
        return deque([*((each, True) for each in self._direct_chats.latest()), *groups])

    async def _read(self, chat_id: str, is_direct: bool) -> None:
        """A refused chat is skipped, since waiting for it would block the checkpoint for good."""
        history = ChatHistory(self._app, self._credentials, self._get, self._since, is_direct=is_direct)
        try:
            events = await asyncio.to_thread(history.missed, chat_id, is_watched=await self._watched.has(chat_id))
        except http.Declined as refusal:
            log.warning("Missed messages are not read from %s, because Feishu refuses (%s).", chat_id, refusal.code)
        else:
            for event in events:
                await self._forward(event)

    def _get(self, path: str, query: Mapping[str, object]) -> http.Response:
        """Runs in a thread, which ends at its next call once the listener is stopped."""
        pause_s = PAUSE_S
        for _ in range(_TRIES):
            if self._is_cancelled.wait(pause_s):
                break
            try:
                return self._api.get(path, query)
            except RateLimited as limited:
                pause_s = min(limited.retry_after_s, _LONGEST_WAIT_S)
        raise RateLimited(pause_s)
