"""What hosts can reach: two HTTP routes, and the three of the WebSocket API, on which browsers listen too."""

from collections.abc import Callable
from typing import Any

import msgspec
from chalice.app import Chalice, WebsocketEvent

from threadcrew.accounts import sockets as browsers
from threadcrew.deployment import Deployment
from threadcrew.features.hosts import admission, frames
from threadcrew.features.hosts.admission import NotAdmitted
from threadcrew.http_events import raw_body
from threadcrew.log import log
from threadcrew.ports import Transfers
from threadcrew.wire.messages import PAIR_PATH, Failure, Pair, Ticket, TicketRequest

_LARGEST_BODY = 4_000

Event = dict[str, Any]


class Routes:
    def __init__(
        self, deployment: Deployment, transfers: Transfers, send: Callable[[str, bytes], None], socket_url: str
    ) -> None:
        self._deployment = deployment
        self._transfers = transfers
        self._send = send
        self._socket_url = socket_url
        app = Chalice("threadcrew", configure_logs=False, env={})  # or each app lengthens botocore's user agent
        app.websocket_api.configure("", "")  # we send through the port, and Chalice would look for an AWS region
        self._socket_routes: dict[str, Callable[..., Event]] = {
            "CONNECT": app.on_ws_connect()(self._connect),
            "MESSAGE": app.on_ws_message()(self._message),
            "DISCONNECT": app.on_ws_disconnect()(self._disconnect),
        }

    def handle(self, event: Event, context: object) -> Event:
        if kind := event["requestContext"].get("eventType"):
            return self._socket_routes[kind](event, context)
        status, reply = self._http(event["routeKey"], raw_body(event))
        log.info("host's request", route=event["routeKey"], status=status)
        body = msgspec.json.encode(reply).decode()
        return {"statusCode": status, "headers": {"content-type": "application/json"}, "body": body}

    def _http(self, route: str, body: bytes) -> tuple[int, object]:
        if len(body) > _LARGEST_BODY:
            return 413, Failure("The body is over 4 KB.", final=True)
        try:
            if route == f"POST {PAIR_PATH}":
                return 200, admission.pair(self._deployment, msgspec.json.decode(body, type=Pair))
            ticket = admission.ticket(self._deployment, msgspec.json.decode(body, type=TicketRequest))
            return 200, Ticket(ticket, self._socket_url)
        except NotAdmitted as refusal:
            return 403, Failure(str(refusal), refusal.final)
        except (ValueError, RecursionError) as error:
            return 422, Failure(f"The body is not what this route takes: {str(error)[:200]}", final=True)
        except Exception:
            log.exception("host's request failed")
            return 503, Failure("That did not go through. Try again.")

    def _connect(self, event: WebsocketEvent) -> Event:
        if ticket := (event.to_dict().get("queryStringParameters") or {}).get("ticket"):
            return {"statusCode": 200 if browsers.connect(self._deployment, ticket, event.connection_id) else 403}
        headers = {name.lower(): value for name, value in event.to_dict().get("headers", {}).items()}
        ticket = headers.get("authorization", "").removeprefix("Bearer ")
        try:
            admission.connect(self._deployment, ticket, event.connection_id)
        except NotAdmitted as refusal:
            log.warning("ticket refused", reason=str(refusal))
            return {"statusCode": 403}
        return {"statusCode": 200}

    def _message(self, event: WebsocketEvent) -> None:
        if reply := frames.answer(self._deployment, self._transfers, event.connection_id, event.body):
            self._send(event.connection_id, reply)

    def _disconnect(self, event: WebsocketEvent) -> None:
        if not browsers.disconnect(self._deployment, event.connection_id):
            admission.disconnect(self._deployment, event.connection_id)
