import asyncio
import logging
from collections.abc import Callable, Mapping

import httpx2

FIRST_PAUSE_S = 1.0

_LONGEST_PAUSE_S = 30

log = logging.getLogger(__name__)


class Ingress:
    def __init__(self, http: httpx2.AsyncClient) -> None:
        self._http = http

    async def post(self, path: str, headers: Mapping[str, str], body: bytes) -> bytes | None:
        """Post an event once. Return the reply if it is stored or never can be, and None if it should be retried."""
        try:
            response = await self._http.post(
                path, headers={"content-type": "application/json", **headers}, content=body
            )
        except httpx2.HTTPError as error:
            log.warning("An event is not stored yet: the ingress did not answer (%s).", type(error).__name__)
            return None
        if response.status_code == httpx2.codes.OK:
            return response.content
        if response.status_code == httpx2.codes.CONTENT_TOO_LARGE:
            log.error("An event is lost, because it is too large for %s.", path)
            return b""
        log.warning("An event is not stored yet: %s answered with status %d.", path, response.status_code)
        return None

    async def insist(self, path: str, sign: Callable[[bytes], Mapping[str, str]], body: bytes) -> bytes:
        """Post an event until there is a reply, with backoff. Each try is signed anew, since signatures expire."""
        pause_s = FIRST_PAUSE_S
        while (reply := await self.post(path, sign(body), body)) is None:
            await asyncio.sleep(pause_s)
            pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)
        return reply
