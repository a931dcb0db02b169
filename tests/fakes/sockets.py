"""API Gateway's WebSocket API and S3's signed addresses, in front of the real routes for hosts."""

import json
from itertools import count
from urllib.parse import parse_qsl, urlsplit

import msgspec

from threadcrew.features.hosts.routes import Routes

LARGEST_FRAME = 32 * 1024


class FakeSocketApi:
    def __init__(self, deployment, role):
        self.open = {}
        """What hears the frames of each connection."""
        self.objects = {}
        self.frames = []
        """All that has passed, in either direction."""
        self._routes = Routes(deployment, role.transfers(self), self.send, "wss://sockets.invalid/v1")
        self._serial = count(1)

    def post(self, path, body):
        raw = body if isinstance(body, str) else msgspec.json.encode(body).decode()
        response = self._routes.handle({"routeKey": f"POST {path}", "requestContext": {}, "body": raw}, None)
        return response["statusCode"], json.loads(response["body"])

    def connect(self, ticket, hear=lambda _frame: None):
        """The connection's id, or None if it is refused."""
        connection = f"connection-{next(self._serial)}"
        if self._event("CONNECT", connection, headers={"Authorization": f"Bearer {ticket}"})["statusCode"] != 200:
            return None
        self.open[connection] = hear
        return connection

    def listen(self, url):
        """As a browser. Gives the list that its frames come to, or None if it is refused."""
        connection, frames = f"connection-{next(self._serial)}", []
        if (
            self._event("CONNECT", connection, queryStringParameters=dict(parse_qsl(urlsplit(url).query)))["statusCode"]
            != 200
        ):
            return None
        self.open[connection] = lambda frame: frames.append(json.loads(frame))
        return frames

    def receive(self, connection, frame):
        assert connection in self.open
        self._passes(frame)
        self._event("MESSAGE", connection, body=frame.decode())

    def send(self, connection, frame):
        if connection in self.open:
            self._passes(frame)
            self.open[connection](frame)

    def send_to_all(self, connections, frame):
        for connection in connections:
            self.send(connection, frame)

    def close(self, connection):
        if self.open.pop(connection, None):
            self._event("DISCONNECT", connection)

    def upload_form(self, name, largest):
        return "https://bucket.invalid", {"key": name, "largest": str(largest)}

    def upload(self, form, content):
        assert 1 <= len(content) <= int(form.fields["largest"])
        self.objects[form.fields["key"]] = content

    def read(self, name):
        return iter([self.objects[name]])

    def share(self, name, body):
        self.objects[name] = body
        return name

    def delete(self, name):
        self.objects.pop(name, None)

    def _passes(self, frame):
        assert len(frame) <= LARGEST_FRAME
        self.frames.append(frame)

    def _event(self, kind, connection, **fields):
        context = {
            "eventType": kind,
            "connectionId": connection,
            "apiId": "a",
            "domainName": "sockets.invalid",
            "stage": "v1",
        }
        return self._routes.handle({"requestContext": context, **fields}, None)
