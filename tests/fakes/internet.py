"""The web, for page fetch."""

import httpx2

from threadcrew.agents.tools.clients import addresses, pages


class Internet:
    """Stands in for the resolver and the transport, so that page fetch opens no socket."""

    PUBLIC = "93.184.215.14"

    def __init__(self, monkeypatch):
        self.names, self.pages = {}, {}
        self.lookups, self.requests = [], []
        monkeypatch.setattr(addresses, "resolve", self.resolve)
        monkeypatch.setattr(pages, "transport", lambda: httpx2.MockTransport(self.respond))

    async def resolve(self, host):
        self.lookups.append(host)
        return self.names.get(host, [self.PUBLIC])

    async def respond(self, request):
        self.requests.append(request)
        page = self.pages.get(request.headers["host"] + request.url.path, (404, {}, b""))
        page = await page(request) if callable(page) else page
        status, headers, body = (200, {"Content-Type": "text/html"}, page.encode()) if isinstance(page, str) else page
        return httpx2.Response(status, headers=headers, stream=httpx2.ByteStream(body))
