"""Looks up the names that messages mention, concurrently and within a deadline. A failure loses only that name."""

import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, wait

from threadcrew.domain.messages.message import Address, Mention
from threadcrew.log import log
from threadcrew.platforms.contract import Lookups

IN_THE_INGRESS_S = 0.8
MOST_FOR_A_MESSAGE = 25
MOST_FOR_A_HISTORY = 100
"""Slack answers about as many calls of `users.info` in a minute."""

_AT_ONCE = 8


class NameSearch:
    """Starts the lookups on construction, so that the caller can do other work meanwhile."""

    def __init__(
        self,
        lookups: Lookups,
        address: Address,
        mentions: Iterable[Mention],
        within_s: float,
        most: int = MOST_FOR_A_MESSAGE,
    ) -> None:
        unnamed = list(dict.fromkeys(each for each in mentions if not each.name))[:most]
        self._deadline = time.monotonic() + within_s
        self._threads = ThreadPoolExecutor(_AT_ONCE)
        self._asked = {each.token: self._threads.submit(lookups.name, each, address, within_s) for each in unnamed}

    def found(self) -> dict[str, str]:
        """Wait until the deadline at most, and return the names found, by mention token."""
        done, _ = wait(self._asked.values(), max(self._deadline - time.monotonic(), 0))
        self._threads.shutdown(wait=False, cancel_futures=True)
        names = {token: each.result() for token, each in self._asked.items() if each in done and not each.exception()}
        if len(names) < len(self._asked):
            log.warning("names not found", count=len(self._asked) - len(names))
        return names
