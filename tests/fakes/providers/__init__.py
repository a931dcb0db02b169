"""The scripted model behind each provider's wire protocol. Each refuses what its service refuses."""

import re

from tests.fakes.models import KEY, Script
from tests.fakes.providers import anthropic, bedrock, chat, responses
from tests.fakes.providers.claude import Cache
from tests.fakes.providers.ollama import ModelServer
from tests.fakes.server import Response

APIS = ("openai", "responses", "anthropic", "bedrock")
CURRENT = {
    "openai": "qwen3-32b",
    "responses": "gpt-6-luna",
    "anthropic": "claude-sonnet-5-5",
    "bedrock": "global.anthropic.claude-sonnet-5-5",
}
"""For each API, a model that reasons before its calls, and wants that reasoning back."""


class FakeModels(ModelServer):
    def __init__(self):
        super().__init__()
        self.script = Script()
        self.requests = []
        self.refusals = []
        """What it has said of requests that break a service's rules."""
        self.events = None
        """How many events of a stream get through before the connection ends."""
        self.context_chars = float("inf")
        self.cache = Cache()

    def config(self, api="openai"):
        if api == "bedrock":
            return {"provider": api, "name": "amazon.nova-lite-v1:0", "base_url": self.url, "region": "us-east-1"}
        model = {"provider": api, "name": "scripted", "base_url": self.url, "api_key": KEY, "opens_think": False}
        if api == "anthropic":
            return model
        return model | {"provider": "openai", "base_url": f"{self.url}/v1"} | ({"api": api} if api != "openai" else {})

    def respond(self, request):
        self.requests.append(request)
        routes = {
            "/v1/chat/completions": chat,
            "/v1/responses": responses,
            "/v1/messages": anthropic,
            "/model/[^/]+/converse(-stream)?": bedrock,
        }
        api = next((api for path, api in routes.items() if re.fullmatch(path, request.path)), None)
        return api.respond(self, request) if api else Response({"message": "no such route"}, 404)

    def refuse(self, refusal):
        self.refusals.append(refusal.message)
        return refusal
