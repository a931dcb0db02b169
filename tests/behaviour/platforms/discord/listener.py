"""Runs the real listener and discord.py between the fake's Gateway and the real ingress."""

import json
from contextlib import contextmanager

import httpx2

from tests.simulation import URL
from tests.stack import until
from threadcrew import loop_thread
from threadcrew_infra.listeners import discord as listening
from threadcrew_infra.listeners import ingress
from threadcrew_infra.platforms import applied_setups


class Listener:
    def __init__(self, crew, discord, folder):
        self._crew, self._discord, self._folder = crew, discord, folder
        self.is_ingress_up = True
        self.offered, self.stored = [], []

    @contextmanager
    def running(self):
        with loop_thread.running(self.listen(), "listener"):
            until(lambda: self._discord.gateway.listeners)
            yield
        until(lambda: not self._discord.gateway.listeners)

    async def listen(self):
        setup = applied_setups(self._crew.deployment)["discord"]
        assert httpx2.URL(setup.credentials.api_url).host == "127.0.0.1"
        async with httpx2.AsyncClient(base_url=URL, transport=httpx2.MockTransport(self._ingress)) as http:
            await listening.listen(setup, ingress.Ingress(http), self._folder, dict)

    def passes_on(self, *events):
        """Returns once the last is stored, and all that follows from them is done."""
        for event in events:
            self._discord.gateway.dispatch(getattr(event, "body", event))
        self.has_stored(events[-1])

    def has_stored(self, event):
        body = getattr(event, "body", event)
        until(lambda: any(_identity(each) == _identity(body) for each in self.stored), every=0.01)
        self._crew.settle()

    def is_at_a_checkpoint(self, count=1):
        until(lambda: [each.get("t") for each in self.stored].count("CHECKPOINT") >= count, every=0.01)
        self._crew.settle()

    def _ingress(self, request):
        self.offered.append(body := json.loads(request.content))
        if not self.is_ingress_up:
            raise httpx2.ConnectError("the ingress is down")
        status, reply = self._crew.request(request.url.path, dict(request.headers), request.content)
        self.stored += [body] * (status == 200)
        return httpx2.Response(status, text=reply)


def _identity(body):
    return body.get("t"), body.get("d", body).get("id")
