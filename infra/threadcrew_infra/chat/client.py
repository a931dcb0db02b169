"""A client for one conversation of the web chat, by default in a person's own room."""

import hashlib
import os
import re
import time
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import httpx2

from threadcrew.domain.people.person import TIME_ZONE
from threadcrew_infra.addresses import is_local
from threadcrew_infra.api import Api
from threadcrew_infra.chat.attachments import Attached
from threadcrew_infra.problem import Problem

_POLL_EVERY_S = (0.1, 0.1, 0.2, 0.3, 0.5)
_FIRST_POLL_S = 0.02
_LOCALTIME = Path("/etc/localtime")

Message = dict[str, Any]


def local_time_zone() -> str:
    """The machine's IANA time zone, or "". UTC counts only if `TZ` says so, since servers default to it."""
    chosen = os.environ.get("TZ", "").removeprefix(":")
    name = re.sub(r".*/zoneinfo[^/]*/", "", chosen or str(_LOCALTIME.resolve()))
    is_unchosen = not chosen and name.removeprefix("Etc/") == "UTC"
    return name if re.fullmatch(TIME_ZONE, name) and not is_unchosen else ""


class Client:
    def __init__(self, api: Api, thread: str = "", room_id: str = "") -> None:
        self._api, self._thread = api, thread
        rooms = self._api.call("GET", "/rooms")["rooms"]
        room = next(room for room in rooms if (room["id"] == room_id if room_id else room["kind"] == "own"))
        self._room, self._version, self._shown = f"/rooms/{room['id']}", room["version"], set[int]()
        self._first = room["last"] + 1

    def send(self, text: str, files: Sequence[Attached] = ()) -> str:
        """Sends a request, and returns its task's id."""
        body = {"client_id": uuid.uuid4().hex, "text": text, "thread": self._thread, "time_zone": local_time_zone()}
        uploaded = [self.upload(file) for file in files]
        return str(self._api.call("POST", f"{self._room}/messages", json={**body, "files": uploaded})["task"])

    def follow(self, tasks: set[str]) -> Iterator[Message]:
        """Yields the posts and status changes of these tasks, and of any task that is resumed meanwhile.

        It ends when each task has ended or asks. A post comes once, when it is whole.
        """
        quiet, began = 0, time.monotonic()
        while tasks:
            page = self._api.call("GET", f"{self._room}/changes", params={"after": self._version})
            requests = [each for each in page["messages"] if each["statuses"] and each["thread"] == self._thread]
            tasks |= {each["task"] for each in requests if "received" in each["statuses"][1:]}
            for post in (each for each in page["messages"] if each["task"] in tasks and self._is_new(each)):
                self._shown.add(post["id"])
                yield post
            for request in (each for each in requests if each["task"] in tasks):
                if request["statuses"][-1] != "received" and request["version"] <= page["version"]:
                    tasks.discard(request["task"])
                yield request
            self._version, quiet = page["version"], 0 if page["messages"] else min(quiet + 1, len(_POLL_EVERY_S) - 1)
            early_s = max(_FIRST_POLL_S, (time.monotonic() - began) / 4)  # so that a quick answer is seen at once
            time.sleep(min(_POLL_EVERY_S[quiet], early_s) if tasks else 0)

    def address_of(self, message: Message, file: Message) -> str:
        """Returns a download URL for a message's file. It needs no sign-in, and lasts an hour."""
        response = self._api.http.get(f"{self._room}/messages/{message['id']}/files/{file['id']}")
        return str(response.url.join(response.headers.get("location", "")))

    def upload(self, file: Attached) -> str:
        """Uploads a file, and returns its id. The bucket is not the API's host, so it is sent no token."""
        form = self._api.call("POST", f"{self._room}/uploads", json={"size": len(file.content)})
        url = str(self._api.http.base_url.join(form["url"]))
        try:
            sent = httpx2.post(
                url, data=form["fields"], files={"file": file.content}, timeout=300, trust_env=not is_local(url)
            )
        except httpx2.TransportError as error:
            raise Problem(f"{file.name} could not be uploaded ({type(error).__name__}). Nothing was asked.") from None
        if not sent.is_success:
            raise Problem(f"{file.name} could not be uploaded (status {sent.status_code}). Nothing was asked.")
        about = {"upload": form["upload"], "name": file.name, "sha256": hashlib.sha256(file.content).hexdigest()}
        return str(self._api.call("POST", f"{self._room}/files", json=about | {"thread": self._thread})["id"])

    def _is_new(self, message: Message) -> bool:
        is_whole = message["sender"]["kind"] != "person" and not (message["growing"] or message["removed"])
        return is_whole and message["id"] >= self._first and message["id"] not in self._shown
