"""A client of the web platform, with the face of the fake platforms. There is nothing to fake: the platform is ours."""

import json
import re
import uuid

from tests.fakes.chat import Place, Said, Shown

TOKEN = "tcw_tokenOfTheTests-0123456789abcdefghij"


class WebClient:
    name = "web"

    def __init__(self, request, token=TOKEN, room="alice"):
        self._request = request
        self._token = token
        self._room = room
        self._said = {}

    def say(self, text, after=None):
        thread = after.place.thread if after else uuid.uuid4().hex
        said = Said("", Place(self._room, thread), {"client_id": uuid.uuid4().hex, "text": text, "thread": thread})
        self._said[said.body["client_id"]] = said
        return said

    def link(self, said):
        return f"https://stack.invalid/#/rooms/{said.place.room}/{said.id}"

    def press(self, post, value, _author="alice"):
        return Said("", post.place, {"client_id": uuid.uuid4().hex, "value": value, "message": post.id})

    def webhook(self, body, *, secret=None):
        path = f"/api/v1/rooms/{self._room}/messages"
        if isinstance(body, dict) and "message" in body:
            path, body = f"{path}/{body['message']}/presses", {name: body[name] for name in ("client_id", "value")}
        raw = body if isinstance(body, bytes) else json.dumps(body).encode()
        return path, {"authorization": f"Bearer {secret or self._token}"}, raw

    def acknowledged(self, body, reply):
        if (sent := json.loads(reply)).get("client_id") in self._said:
            said = self._said[sent["client_id"]]
            said.id, said.task = str(sent["id"]), sent["task"]

    def messages(self):
        """Oldest first."""
        messages, cursor = [], ""
        while cursor is not None:
            path = f"/api/v1/rooms/{self._room}/messages?limit=100" + (cursor and f"&cursor={cursor}")
            page = json.loads(self._request(path, {"authorization": f"Bearer {self._token}"}, None)[1])
            messages, cursor = messages + page["messages"], page["next"]
        return messages[::-1]

    @property
    def posts(self):
        return [
            Shown(
                str(message["id"]),
                Place(self._room, message["thread"]),
                (text := message["text"]),
                text,
                code=re.findall(r"```\w*\n(.*?)\n```", text, re.DOTALL),
                links=re.findall(r"https://[^\s)]+", text),
                fields=message,
                buttons={button["label"]: button["value"] for button in message["buttons"]},
            )
            for message in self.messages()
            if message["sender"]["kind"] != "person"
        ]

    def texts(self, said):
        return [post.text for post in self.posts if post.place == said.place and not post.is_status]

    def statuses(self, said):
        return next(
            message["statuses"] for message in self.messages() if message["client_id"] == said.body["client_id"]
        )
