"""The fakes that a recorded stack talks to, at addresses that are the same in every run."""

import socket
from contextlib import ExitStack
from unittest.mock import patch
from urllib.parse import urlsplit

from tests.fakes.agents_model import AgentsModel
from tests.fakes.discord import FakeDiscord
from tests.fakes.providers import FakeModels
from tests.fakes.slack import FakeSlack
from tests.fakes.telegram import FakeTelegram
from tests.fakes.tools import Tracker
from threadcrew.agents.models.client import Models

_PORTS = {"slack": 1, "telegram": 2, "discord": 3, "models": 4, "tracker": 5, "hosts_model": 6}
"""Stored settings and keys hold these addresses, some encrypted. A connection to one goes to its fake instead."""


class Services(ExitStack):
    def __init__(self, crew, tracker: Tracker):
        super().__init__()
        self.slack, self.telegram = FakeSlack(crew.clock), FakeTelegram(crew.clock)
        self.discord, self.models, self.hosts_model = FakeDiscord(crew.clock), FakeModels(), AgentsModel()
        self.tracker, self.models.script = tracker, crew.model
        self._crew = crew

    def __enter__(self):
        self.tracker.reset()
        routes, connect = {}, socket.socket.connect
        for name, port in _PORTS.items():
            fake = self.tracker if name == "tracker" else self.enter_context(getattr(self, name))
            real = urlsplit(fake.url)
            routes[real.hostname, port] = real.hostname, real.port
            self.enter_context(patch.object(fake, "url", real._replace(netloc=f"{real.hostname}:{port}").geturl()))
        self.enter_context(patch.object(socket.socket, "connect", lambda own, to: connect(own, routes.get(to, to))))
        self.enter_context(patch.object(self._crew, "ask", self._asker(self._crew.ask, Models().ask)))
        return self

    @staticmethod
    def _asker(scripted, real):
        """A model with a `base_url` is called through its provider's client. The same script answers for all."""
        return lambda model, *args, **kwargs: (real if model.base_url else scripted)(model, *args, **kwargs)
