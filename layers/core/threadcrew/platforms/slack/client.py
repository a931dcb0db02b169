"""slack_sdk's `WebClient` on our own HTTP. The SDK's own would read a response of any size, and retry a post."""

from collections.abc import Callable, Iterator
from json import dumps
from typing import Any
from urllib.parse import urlencode

from slack_sdk import WebClient
from slack_sdk.web import SlackResponse

from threadcrew.platforms import http


class Client(WebClient):
    def api_call(self, api_method: str, *, params: Any = None, json: Any = None, **_: Any) -> SlackResponse:
        """Every method of the SDK calls this one, with either `params` or `json`."""
        fields = {name: int(v) if isinstance(v, bool) else v for name, v in (params or {}).items() if v is not None}
        content_type = "application/json;charset=utf-8" if json else "application/x-www-form-urlencoded"
        headers = self.headers | {"Authorization": f"Bearer {self.token}", "Content-Type": content_type}
        url = self.base_url + api_method
        response = http.request(
            "POST", url, body=(dumps(json) if json else urlencode(fields)).encode(), headers=headers
        )
        page = _Page(
            client=self,
            http_verb="POST",
            api_url=url,
            req_args={},
            data=response.json(dict[str, Any]) if response.status == 200 else {},
            headers=dict(response.headers),
            status_code=response.status,
        )
        page.at_cursor = lambda cursor: self.api_call(api_method, params=fields | {"cursor": cursor})
        page.validate()  # type: ignore[no-untyped-call]
        return page


class _Page(SlackResponse):
    at_cursor: Callable[[str], SlackResponse]

    def __iter__(self) -> Iterator[SlackResponse]:
        """Yields this page and the following ones. The SDK would fetch them without `api_call`."""
        page: SlackResponse = self
        yield page
        while cursor := (page.get("response_metadata") or {}).get("next_cursor"):
            yield (page := self.at_cursor(cursor))
