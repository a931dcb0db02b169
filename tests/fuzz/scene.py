"""A simulated deployment with all its platforms, a host and peers, and a valid sample of what each of them sends."""

import json
from contextlib import ExitStack
from functools import cache
from urllib.parse import parse_qsl, urlencode

import msgspec
from jwt.utils import base64url_decode

from tests.behaviour.features.federation.peer_messages.samples import Signer
from tests.fakes import discord, slack, telegram
from tests.fakes.chat import Sent
from tests.fakes.discord import FakeDiscord
from tests.fakes.host import FakeHost
from tests.fakes.slack import FakeSlack
from tests.fakes.telegram import FakeTelegram
from tests.fakes.web import TOKEN
from tests.network import Network
from tests.simulation import BOTS
from threadcrew.domain.federation.peer_messages import PeerMessage
from threadcrew.domain.task.waits import WaitRequest
from threadcrew.features.federation import signatures
from threadcrew.wire import messages, proofs
from threadcrew_infra.platforms import applied_setups

OWNERS_TOKEN = "tcw_tokenOfTheOwner-0123456789abcdefghij"

_MEMBER = "https://acme.invalid"
_BUTTON = "yes:0a1b2c3d4e5f:abcdef"
_OFFERED = {"card": "Translates.", "outside": {"discoverable": True, "callable": True, "peers": ["*"]}}

_SOURCE = {"task": "t", "platform": "web", "room": "r", "circle": "c", "person": "ann", "name": "Ann"}
_CALL = {"key": "k", "bot": "translator", "source": _SOURCE, "path": ["acme"], "request": "Translate.", "window_s": 60}
_GUEST = {"room": "r", "account": "alice", "invitation": "i"}
_FILES = {"files": [{"id": "f", "name": "a.txt", "size": 1, "sha256": "0" * 64}], "url": _MEMBER}
_PEER_MESSAGES = [
    {"type": "calls.start", **_CALL, "since": 1_800_000_000, "deadline": 1_800_007_200},
    {"type": "calls.result", "key": "k", "text": "Done.", "notes": [{"kind": "source", "url": "https://a.invalid"}]},
    {"type": "calls.start", **_CALL, "since": 1_800_000_000, "deadline": 1_800_007_200, **_FILES},
    {"type": "calls.result", "key": "k", "text": "", **_FILES},
    {"type": "calls.stop", "key": "k"},
    {"type": "rooms.invite", **_GUEST, "name": "Room", "inviter": "Ann", "expires_at": 1_800_007_200, "url": _MEMBER},
    {"type": "rooms.accept", **_GUEST, "name": "Ann", "url": _MEMBER},
    {"type": "rooms.request", **_GUEST, "number": 1, "action": "send", "client_id": "c", "text": "Hello."},
]


def _watching():
    """A trigger of each kind on messages, in each platform's usual room."""
    places = {
        "slack:C0GENERAL": "U0OLIVIA",
        f"telegram:{telegram.FORUM}": "444",
        f"discord:{discord.GENERAL}": "600000000000000004",
    }
    apps = {"slack": slack.MONITOR, "telegram": telegram.MONITOR, "discord": discord.MONITOR}
    triggers = {}
    for room, person in places.items():
        name = room.partition(":")[0]
        sources = {"from": [apps[name]], "matching": "(?i)outage", "emoji": "eyes" if name == "slack" else "👀"}
        for key, value in sources.items():
            triggers[f"{name}-{key}"] = {"messages": {key: value}, "room": room, "as": f"{name}:{person}"}
    return triggers


class Scene(ExitStack):
    """Signals are never acted on after the start, so no address in a spoilt sample is fetched."""

    def __init__(self):
        super().__init__()
        self.network = Network()
        self.crew, self._member = self.network.add("hub", hub=True), self.network.add("acme")
        kinds = FakeSlack, FakeTelegram, FakeDiscord
        self.chats = {kind.name: self.enter_context(kind(self.crew.clock)) for kind in kinds}
        bots = BOTS | {"coder": {"host": "laptop", "roles": ["member"]}, "translator": _OFFERED}
        self.crew.configure(bots=bots, **{name: chat.config for name, chat in self.chats.items()})
        self.crew.configure(triggers=_watching())
        applied_setups(self.crew.deployment)["discord"].prepare_to_listen()
        self.samples = {"peer messages": self._peer_messages()} | {
            name: self._events(chat) for name, chat in self.chats.items()
        }
        self.samples |= {"frames": self._frames(), "admission": self._admission()}
        self.crew.sign_up("olga", OWNERS_TOKEN, owner=True)
        self._rows, self._open, self._now = dict(self.crew.table.rows), dict(self.crew.sockets.open), self.crew.clock()

    def rewound(self):
        """So that what becomes of an input does not depend on those before it."""
        self.crew.table.rows, self.crew.sockets.open = dict(self._rows), dict(self._open)
        self.crew.clock.now = self._now
        self.crew.signals.clear()
        self.crew.sockets.frames.clear()
        return self

    def webhook(self, platform, body):
        _, headers, _ = self.chats[platform].webhook(body)
        return self.crew.request(f"/{platform}/events", headers, body)

    def api(self, method, path, body, token=TOKEN):
        response = self.crew.call_api(method, f"/api/v1{path}", {"authorization": f"Bearer {token}"}, body)
        return response["statusCode"], response["body"]

    def peer_message(self, claims):
        """Signed by a member, whatever it says."""
        return Signer(self._member).sign(claims).encode()

    def _peer_messages(self):
        self._member.configure(bots=BOTS | {"auditor": _OFFERED})
        self.network.join("acme")
        self.network.wait(60)
        bodies = [json.loads(bytes(each.signed.claims.body)) for each in self.network.requests]
        identity, hub = self._member.store.peers.identity(), self.crew.store.peers.identity()
        key = self._member.secret_store.decrypt_text(identity.sealed_key, "signing key")
        peer_messages = (PeerMessage("a-new-message", "hub", body, created_at=0) for body in [*bodies, *_PEER_MESSAGES])
        signed = (
            signatures.sign(peer_message, identity, key, hub.first_key, self.crew.clock())
            for peer_message in peer_messages
        )
        return [json.loads(base64url_decode(each.split(".")[1])) for each in signed]

    def _events(self, chat):
        first = self.crew.tell(chat, "hello")
        post, doomed = chat.posts[-1], chat.say("oops")
        events = [
            chat.say("@writer @editor 你好 😀 https://example.com"),
            chat.say("and this?", after=first, quoting=first, files=[Sent("notes.txt", b"notes")]),
            chat.say("stop", after=first, mention=False),
            chat.forward(first if chat.name == "discord" else "Stop!", after=first),
            chat.edit(first, "hello again"),
            chat.app_says("the disk is full"),
            chat.react(first, "👀"),
            chat.command("status"),
            chat.command("ask why"),
            chat.press(post, _BUTTON),
            *([chat.delete(doomed)] if hasattr(chat, "delete") else []),
            *([chat.ready()] if hasattr(chat, "ready") else []),
            *([chat.deactivate("bob")] if hasattr(chat, "deactivate") else []),
            chat.leave("T0OTHER" if chat.name == "slack" else 999),
        ]
        return [_unpacked(getattr(each, "body", each)) for each in events]

    def _frames(self):
        host = self.host = FakeHost(self.crew)
        host.pair()
        host.connect()
        self.crew.tell(self.chats["slack"], "@coder build it")
        report = host.held[0].report
        step = 1, host.name, report.task, report.attempt
        reports = [
            report.replace(progress=messages.Progress(1, 1, 5, "reading", "So far", is_filtered=True)),
            report.replace(requests=(messages.Request(1, "execute", "rm -r build", "/src", "to clean"),)),
            report.replace(outcome=messages.Outcome("Done.", tokens=5, dollars=0.5, unsent=("big.zip",))),
        ]
        calls = [
            *(host.state().replace(steps=(each,)) for each in reports),
            messages.Upload(1, host.name, 5),
            messages.Fetch(*step, "a" * 32),
            messages.ReadMaterial(*step, "a" * 32),
            messages.AskToWait(*step, WaitRequest("2027-01-31T09:00", "Later.", trigger="ci", filter="run.id")),
        ]
        return [json.loads(msgspec.json.encode(call)) for call in calls]

    def _admission(self):
        proof = proofs.prove(self.host.keys, self.host.name, self.crew.clock())
        requests = self.host.keys.pairing(self.crew.hosts.add("desktop")), messages.TicketRequest("laptop", proof, 1)
        return [json.loads(msgspec.json.encode(each)) for each in requests]


@cache
def scene():
    return Scene()


def packed(sample):
    """As its platform sends it. Slack's buttons and commands come as forms."""
    if not (isinstance(sample, dict) and isinstance(form := sample.get("form"), dict)):
        return json.dumps(sample).encode()
    fields = {name: value if isinstance(value, str) else json.dumps(value) for name, value in form.items()}
    return urlencode(fields, errors="replace").encode()


def _unpacked(body):
    if isinstance(body, dict):
        return json.loads(json.dumps(body))
    return {"form": {name: json.loads(text) if name == "payload" else text for name, text in parse_qsl(body.decode())}}
