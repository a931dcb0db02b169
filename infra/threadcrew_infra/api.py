"""The command line's client for the JSON API."""

import ssl
import time
from collections.abc import Callable, Generator, Iterator
from typing import Any

import httpx2

from threadcrew_infra.addresses import is_local
from threadcrew_infra.problem import Problem

_TRIES = 4


class Denied(Problem):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class RenewedToken(httpx2.Auth):
    """A bearer token that its holder can replace. A request that gets 401 is sent once more, with the new token."""

    def __init__(self, token: str, renew: Callable[[], str]) -> None:
        self._token, self._renew = token or renew(), renew

    def auth_flow(self, request: httpx2.Request) -> Generator[httpx2.Request, httpx2.Response, None]:
        request.headers["Authorization"] = f"Bearer {self._token}"
        if (yield request).status_code == httpx2.codes.UNAUTHORIZED:
            self._token = self._renew()
            request.headers["Authorization"] = f"Bearer {self._token}"
            yield request


class Api:
    def __init__(self, url: str, token: str | RenewedToken, transport: httpx2.BaseTransport | None = None) -> None:
        self.http = httpx2.Client(
            base_url=f"{url}/api/v1",
            headers={"Authorization": f"Bearer {token}"} if isinstance(token, str) else {},
            auth=None if isinstance(token, str) else token,
            timeout=30,
            trust_env=not is_local(url),
            # Loading the system's certificates is slow, and plain HTTP needs none. An empty context trusts nobody.
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if url.startswith("http://") and is_local(url) else True,
            transport=transport,
        )

    def call(self, method: str, path: str, **request: Any) -> Any:
        """Sends a request with retries, which is safe: messages have an idempotency key, and the rest is idempotent."""
        for attempt in range(_TRIES):
            time.sleep(attempt / 2)
            try:
                response = self.http.request(method, path, **request)
            except httpx2.TransportError:
                continue
            is_ours = response.headers.get("content-type") == "application/json"
            if response.is_success and is_ours:
                return response.json()
            if response.is_client_error and is_ours and "error" in (body := response.json()):
                raise Denied(body["error"]["code"], body["error"]["message"])
            if not (response.is_server_error or response.status_code == httpx2.codes.TOO_MANY_REQUESTS):
                raise Problem(f"{self._host} answers with status {response.status_code}, and not as Threadcrew does.")
        raise Problem(
            f"The stack at {self._host} does not answer. "
            + ("Is `threadcrew up` running?" if is_local(str(self.http.base_url)) else "Run `threadcrew doctor`.")
        )

    def pages(self, path: str, field: str, **filters: Any) -> Iterator[dict[str, Any]]:
        """Yields the entries of a paginated list, fetching each page only when it is needed."""
        params = {name: value for name, value in filters.items() if value is not None}
        while True:
            page = self.call("GET", path, params=params)
            yield from page[field]
            if page["next"] is None:
                return
            params["cursor"] = page["next"]

    @property
    def _host(self) -> str:
        return self.http.base_url.netloc.decode()
