"""The front of Feishu's Open API: tokens, routes and errors."""

import json
from collections import deque
from urllib.parse import unquote

from tests.fakes.feishu.state import APP, BOT, ERRORS, ROUTES, TENANT, Refusal, State, route
from tests.fakes.server import Response

TOKEN_LASTS_S, TOKEN_RENEWS_S = 7200, 1800
_FAMILIES = {"send": "post", "reply": "post", "upload_image": "upload", "upload_file": "upload"}
"""Operations that count as one method in `calls` and for faults."""
_JSON = {"Content-Type": "application/json; charset=utf-8"}


class Api(State):
    def __init__(self, *args):
        super().__init__(*args)
        self.tokens = {}
        """When each tenant token expires."""
        self.denied = set()
        """The methods whose scope the app lacks."""
        self.requests = deque(maxlen=100)
        """The latest requests."""

    def method_of(self, request):
        name = _route(request)[0]
        return _FAMILIES.get(name, name)

    def failure(self, fault):
        """A fault is also any code of `ERRORS`."""
        if fault == "500":
            return Response(b"<html>Bad Gateway</html>", 502, {"Content-Type": "text/html"})
        code = 99991400 if fault == "429" else int(fault)
        limit = {"x-ogw-ratelimit-limit": 50, "x-ogw-ratelimit-reset": 3} if code == 99991400 else {}
        return Response({"code": code, "msg": ERRORS[code][1]}, ERRORS[code][0], _JSON | limit)

    def call(self, method, request):
        if request.raw and "content-type" not in request.headers:  # as the vendor's SDK asks for a token
            request.fields = json.loads(request.raw)
        self.requests.append(request)
        if method == "unknown":
            self.violations.append(f"{request.method} {request.path}: there is no such operation")
            return Response(b"404 page not found", 404, {"Content-Type": "text/plain"})
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if method != "get_token" and self.tokens.get(token, 0) <= self.clock():
            return self.failure(99991663)
        if method in self.denied:
            return self.failure(99991672)
        self._request = request
        try:
            name, ids = _route(request)
            data = getattr(self, f"_{name}")(request.fields, *map(unquote, ids))
        except Refusal as refusal:
            return self.failure(refusal.args[0])
        if isinstance(data, Response):
            return data
        return Response(json.dumps({"code": 0, "msg": "success", "data": data or {}}).encode(), 200, _JSON)

    @route("POST auth/v3/tenant_access_token/internal")
    def _get_token(self, fields):
        if (fields.get("app_id"), fields.get("app_secret")) != (APP, self.secret):
            raise Refusal(10014)
        token, now = max(self.tokens, key=self.tokens.get, default=None), self.clock()
        if self.tokens.get(token, 0) - now < TOKEN_RENEWS_S:
            self.tokens[token := self._id("t").replace("_", "-")] = now + TOKEN_LASTS_S
        granted = {"code": 0, "msg": "ok", "tenant_access_token": token, "expire": int(self.tokens[token] - now)}
        return Response(granted, 200, _JSON)

    @route("GET bot/v3/info")
    def _get_bot(self, _):
        bot = {"activate_status": self.activate_status, "app_name": "Test", "ip_white_list": [], "open_id": BOT}
        return Response({"code": 0, "msg": "ok", "bot": bot}, 200, _JSON)

    @route("GET tenant/v2/tenant/query")
    def _get_tenant(self, _):
        return {"tenant": {"name": "Acme", "display_id": "F123456789", "tenant_tag": 0, "tenant_key": TENANT}}


def _route(request):
    found = ((name, pattern.fullmatch(f"{request.method} {request.path}")) for pattern, name in ROUTES.items())
    return next(((name, match.groups()) for name, match in found if match), ("unknown", ()))
