"""Three local stacks that have joined as their owners would: a hub, and its members acme and globex."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
from jwt.utils import base64url_decode

from tests.fakes.server import Response, Server
from tests.stack import ENGINES, Stack, until
from threadcrew.domain.federation.peer_messages import PATH
from threadcrew.features.federation import signatures

OFFERED = {
    "translator": {
        "card": "Translates contracts.",
        "outside": {"discoverable": True, "callable": True, "peers": ["*"]},
    },
    "auditor": {"card": "Audits the accounts.", "outside": {"discoverable": True}},
}


def opened(peer_message):
    """Its claims, and those of a peer message that it carries."""
    yield (claims := base64url_decode(peer_message.split(".")[1]).decode())
    if carried := json.loads(claims)["body"].get("letter"):
        yield from opened(carried)


class Wire(Server):
    """Stands before a stack, where a test can keep its peer messages back."""

    def __init__(self, stack):
        super().__init__()
        self.stack, self.peer_messages, self.held = stack, [], None

    def respond(self, request):
        if request.method == "GET":
            return self._file(request)
        self.peer_messages.append(request.raw)
        self.stack.watch.outlets["a peer"] += opened(request.raw.decode())
        if self.held is not None:
            self.held.append(request.raw)
            return Response({}, 202)
        try:
            response = self.post(request.raw)
        except httpx.TransportError:
            return None
        return Response(response.content, response.status_code)

    def _file(self, request):
        """Peers take the wire for the stack's tunnel, and so fetch files through it."""
        headers = {name: value for name, value in request.headers.items() if name.lower() != "host"}
        response = self.stack.http.get(self.stack.url + request.path, headers=headers, params=request.fields or None)
        passed = {name: response.headers[name] for name in ("content-type", "location") if name in response.headers}
        return Response(response.content, response.status_code, passed)

    def post(self, peer_message):
        return self.stack.http.post(
            self.stack.url + PATH, content=peer_message, headers={"content-type": "application/jose"}
        )

    def last(self, kind):
        return [each for each in self.peer_messages if signatures.read(each.decode()).kind == kind][-1]


class Federation(ExitStack):
    def __init__(self, folder, *, wired=True, emulated=(), **limits):
        """Without wires, the stacks reach each other directly. Those named in `emulated` run on the emulators."""
        super().__init__()
        self.stacks = {}
        for name in ("hub", "acme", "globex"):
            (folder / name).mkdir()
            stack = self.stacks[name] = self.enter_context(Stack(folder / name, ENGINES[name in emulated], **limits))
            stack.config["federation"] = {"name": name, "hub": name == "hub"}
            del stack.config["telegram"], stack.config["discord"]
        self.hub, self.acme, self.globex = self.stacks.values()
        # Each is searched for the keys of all, which are known once all have stopped.
        for stack in self.stacks.values():
            stack.watch.secrets = self.hub.watch.secrets
            self.callback(stack.stop)
        self.globex.config["bots"] = self.globex.config["bots"] | OFFERED
        self.wires = {name: self.enter_context(Wire(stack)) for name, stack in self.stacks.items() if wired}

    def start(self):
        with ThreadPoolExecutor() as threads:
            list(threads.map(Stack.start, self.stacks.values()))
        self.join("globex")
        self.join("acme")
        return self

    def join(self, name):
        invitation = json.loads(self.peers("hub", "invite", name, "--json", *self._address("hub")))["invitation"]
        self.peers(name, "join", invitation, *self._address(name))
        if name == "acme":
            self.until(lambda: self.globex.deployment.store.peers.present("acme") and self._is_offered())

    def _is_offered(self):
        return "translator.globex" in self.acme.deployment.store.directory.listed()

    def peers(self, name, *arguments):
        run = self.stacks[name].run("peers", *arguments)
        assert run.returncode == 0, run.stderr
        return run.stdout

    def ask(self, text, author="alice", **details):
        return self.acme.tell(self.acme.slack, text, author, **details)

    def add_bot(self, name):
        assert self.acme.outcome(self.acme.slack, self.ask(f"bots add {name}", "olivia")) == "done"

    def until(self, holds):
        """With the sweepers running far more often than once a minute."""

        def swept():
            for stack in (stack for stack in self.stacks.values() if stack.process):
                stack.sweep()

        return until(lambda: holds() or swept(), 150, every=1)

    def _address(self, name):
        return ["--url", self.wires[name].url] if self.wires else []
