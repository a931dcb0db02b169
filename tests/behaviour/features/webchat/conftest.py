import hashlib
import json
import uuid

import pytest


class Denied(Exception):
    """With the error's code."""


class Someone:
    """A person of the web chat, with a client of the API."""

    def __init__(self, crew, name, **account):
        self.id, self._crew, self._token = name, crew, crew.sign_up(name, **account)

    def raw(self, method, path, body=None):
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        return self._crew.call_api(method, f"/api/v1{path}", {"authorization": f"Bearer {self._token}"}, content)

    def __call__(self, method, path, body=None, hold=()):
        response = self.raw(method, path, body)
        self._crew.settle(hold)
        if response["statusCode"] != 200:
            raise Denied(json.loads(response["body"])["error"]["code"])
        return json.loads(response["body"])

    def denied(self, *call):
        with pytest.raises(Denied) as denial:
            self(*call)
        return str(denial.value)

    def group(self, *others, name="Team"):
        members = [other.id for other in others]
        return self("POST", "/rooms", {"client_id": uuid.uuid4().hex, "name": name, "members": members})["id"]

    def send(self, room, text, hold=(), **more):
        return self("POST", f"/rooms/{room}/messages", {"client_id": uuid.uuid4().hex, "text": text, **more}, hold)

    def messages(self, room):
        """The newest page, oldest first."""
        return self("GET", f"/rooms/{room}/messages", hold=object)["messages"][::-1]

    def texts(self, room):
        return [message["text"] for message in self.messages(room)]

    def card(self, room, kind):
        return [message for message in self.messages(room) if message["card"] == kind][-1]

    def press(self, room, message, label):
        value = next(button["value"] for button in message["buttons"] if button["label"] == label)
        press = {"client_id": uuid.uuid4().hex, "value": value}
        return self("POST", f"/rooms/{room}/messages/{message['id']}/presses", press)["notice"]

    def rooms(self):
        return {room["id"]: room for room in self("GET", "/rooms")["rooms"]}

    def listen(self):
        return self._crew.sockets.listen(self("POST", "/sockets")["url"])

    def upload(self, room, name, content, media_type="text/plain"):
        """Gives what would have it verified."""
        form = self("POST", f"/rooms/{room}/uploads", {"size": len(content)})
        self._crew.sockets.objects[form["fields"]["key"]] = content
        sha256 = hashlib.sha256(content).hexdigest()
        return {"upload": form["upload"], "name": name, "media_type": media_type, "sha256": sha256}

    def file(self, room, *about):
        return self("POST", f"/rooms/{room}/files", self.upload(room, *about))["id"]


@pytest.fixture
def alice(crew):
    return Someone(crew, "alice")


@pytest.fixture
def bob(crew):
    return Someone(crew, "bob")


@pytest.fixture
def carol(crew):
    return Someone(crew, "carol")


@pytest.fixture
def olivia(crew):
    return Someone(crew, "olivia", owner=True)


@pytest.fixture
def room(alice, bob):
    """Alice's group, with Bob."""
    return alice.group(bob)
