"""Ollama, after its `server/prompt.go` and `server/routes.go`: it drops what does not fit, and says nothing."""

import json

from tests.fakes.providers.conversation import text_of
from tests.fakes.server import Response, Server

_CHARS_A_TOKEN = 4


class Ollama:
    def __init__(self, context_length=4_096):
        self.context_length = context_length
        self.loaded = {}
        """Each loaded model's context, by its name with the tag."""
        self.dropped = []

    def respond(self, request):
        if (request.method, request.path) == ("GET", "/api/ps"):
            listed = [{"name": name, "model": name, "context_length": size} for name, size in self.loaded.items()]
            return Response({"models": listed})
        assert (request.method, request.path, request.fields["messages"]) == ("POST", "/api/chat", [])
        self._load(name := request.fields["model"])
        return Response({"model": name, "message": {"role": "assistant"}, "done": True, "done_reason": "load"})

    def truncate(self, body):
        """The system message and the last message always stay."""
        self._load(body["model"])
        messages, tools = body["messages"], json.dumps(body.get("tools", []))
        while len(messages) > 2:
            chars = len(tools) + sum(len(text_of(each["content"])) for each in messages)
            if chars <= self.context_length * _CHARS_A_TOKEN:
                break
            self.dropped.append(messages.pop(1))

    def _load(self, name):
        self.loaded[name if ":" in name else f"{name}:latest"] = self.context_length


class ModelServer(Server):
    """A server with OpenAI's API, which is asked whether it is Ollama."""

    def __init__(self):
        super().__init__()
        self.ollama = None
        """Set to an `Ollama`, the server is one."""
        self.ollama_requests = []

    def route(self, request):
        """A test that replaces `respond` gets only the requests to a model."""
        if request.path.startswith("/api/"):
            self.ollama_requests.append(request)
            return self.ollama.respond(request) if self.ollama else Response({"message": "no such route"}, 404)
        if self.ollama:
            self.ollama.truncate(request.fields)
        return self.respond(request)
