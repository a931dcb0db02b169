"""Feishu with the long connection: plain events go down a WebSocket, and stay pending until the app answers 200.

It frames them with the listener's codec. `test_vendors_socket.py` checks both against the vendor's SDK.
"""

import base64
import json
import threading
from contextlib import suppress
from itertools import count

from websockets import ConnectionClosed
from websockets.sync.server import serve

from tests.fakes.feishu import FakeFeishu
from tests.fakes.feishu.state import APP
from tests.fakes.server import Response
from threadcrew_infra.listeners.feishu.frames import CONTROL, DATA, Frame

SERVICE = 33554678


class LongConnectionFeishu(FakeFeishu):
    def __init__(self, *args):
        super().__init__(*args)
        self.sockets = []
        """The open ones."""
        self.connections = self.pings = 0
        self.pending = {}
        """The frames of each event, by its id."""
        self.answers = []
        """The code and the decoded data of each acknowledgement."""
        self.is_full = False
        """As if the app had 50 connections."""
        self._tickets, self._sent, self._numbers = set(), {}, count(1)
        self._server = serve(self._serve, "127.0.0.1", 0, process_request=self._admit, close_timeout=1)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def __exit__(self, *raised):
        self._server.shutdown()
        super().__exit__(*raised)

    @property
    def config(self):
        unused = ("encrypt_key", "verification_token")
        return {key: value for key, value in super().config.items() if key not in unused} | {"long_connection": True}

    def push(self, said, pieces=1):
        """Sends an event, its last piece first. With no open socket, it is lost. Returns `said`."""
        body, id_ = getattr(said, "body", said), f"message-{next(self._numbers)}"
        if isinstance(body, dict):
            assert body["header"]["event_type"] in self.subscribed
            body = json.dumps(body | {"header": body["header"] | {"token": ""}}, ensure_ascii=False).encode()
        size, frames = -(-len(body) // pieces), []
        for index in reversed(range(pieces)):
            headers = {"type": "event", "message_id": id_, "trace_id": "0a1b", "sum": str(pieces), "seq": str(index)}
            ids = (1, next(self._numbers)), (2, 2**63 + 7), (3, SERVICE), (9, b"log-id")
            frames.append(Frame(DATA, headers, body[index * size : (index + 1) * size], ids))
        with self._lock:
            self._sent[id_] = frames[-1]
            if self.sockets:
                self.pending[id_] = frames
        self.send(*(frame.encode() for frame in frames))
        return said

    def retry(self):
        self.send(*(frame.encode() for frames in list(self.pending.values()) for frame in frames))

    def send(self, *contents):
        for socket in self.sockets[-1:]:
            with suppress(ConnectionClosed):
                for content in contents:
                    socket.send(content)

    def disconnect(self):
        for socket in self.sockets[:]:
            socket.close()

    def method_of(self, request):
        return "endpoint" if request.path == "/callback/ws/endpoint" else super().method_of(request)

    def call(self, method, request):
        if method != "endpoint":
            return super().call(method, request)
        if (request.method, request.fields) != ("POST", {"AppID": APP, "AppSecret": self.secret}):
            return Response({"code": 1000040345, "msg": "app_id or app_secret is invalid", "data": {"URL": ""}})
        self._tickets.add(path := f"/ws/v2?device_id=7&service_id={SERVICE}&ticket=ticket-{next(self._numbers)}")
        url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}{path}"
        return Response({"code": 0, "msg": "", "data": {"URL": url, "ClientConfig": _CONFIG}})

    def _admit(self, socket, request):
        """An address is good for one try."""
        is_fresh = request.path in self._tickets
        self._tickets.discard(request.path)
        if is_fresh and not self.is_full:
            return None
        refusal = socket.respond(403, "")
        refusal.headers.update({"Handshake-Status": "514", "Handshake-Msg": "refused"})
        refusal.headers["Handshake-Autherrcode"] = "1000040350" if self.is_full else "1000040345"
        return refusal

    def _serve(self, socket):
        with self._lock:
            self.sockets.append(socket)
            self.connections += 1
        with suppress(ConnectionClosed):
            for content in socket:
                self._take(socket, Frame.decode(content))
        self.sockets.remove(socket)

    def _take(self, socket, frame):
        if frame == Frame(CONTROL, {"type": "ping"}, b"", ((1, 0), (2, 0), (3, SERVICE))):
            socket.send(frame._replace(headers={"type": "pong"}, payload=json.dumps(_CONFIG).encode()).encode())
            self.pings += 1
            return
        with self._lock:
            id_, headers = frame.headers.get("message_id"), dict(frame.headers)
            took = headers.pop("biz_rt", "0")
            sent = self._sent.get(id_)
            if not (sent and took.isdecimal() and frame._replace(headers=headers, payload=sent.payload) == sent):
                self.violations.append(f"not an acknowledgement: {frame}")
                return
            outcome = json.loads(frame.payload)
            self.answers.append(
                (outcome["code"], outcome.get("data") and json.loads(base64.b64decode(outcome["data"])))
            )
            if outcome["code"] == 200:
                self.pending.pop(id_, None)


_CONFIG = {"ReconnectCount": -1, "ReconnectInterval": 90, "ReconnectNonce": 25, "PingInterval": 90}
