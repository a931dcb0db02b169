"""The real intake, task, worker and delivery code in one process, with a clock and signals that a test controls."""

import base64
import json
from itertools import count
from operator import itemgetter
from unittest.mock import patch
from urllib.parse import parse_qsl, urlsplit

import httpx
import msgspec

from tests.applying import apply
from tests.fakes import web
from tests.fakes.blobs import MemoryBlobs
from tests.fakes.converter import InProcessConverter
from tests.fakes.iam import Role
from tests.fakes.models import Script
from tests.fakes.sockets import FakeSocketApi
from tests.fakes.table import MemoryTable
from threadcrew import platforms
from threadcrew.accounts import members, sign_ins
from threadcrew.api import app as api
from threadcrew.api.call import Services
from threadcrew.app import deliver, direct_start, execution
from threadcrew.app.connection_worker import handler as connection_worker
from threadcrew.app.installation_worker import handler as installation_worker
from threadcrew.app.model_worker import Worker
from threadcrew.app.platform_worker import handler as platform_worker
from threadcrew.app.state_machine import StateMachine
from threadcrew.app.sweeper import sweep
from threadcrew.deployment import Deployment
from threadcrew.domain.people.accounts import Account
from threadcrew.domain.task.effects import (
    Advance,
    Dispatch,
    FlushOutbox,
    ForDeliver,
    ForInstallationWorker,
    ForModel,
    ForSockets,
    Start,
    StartInWorker,
    Wake,
    WakeHost,
)
from threadcrew.engines.routing import worker_for
from threadcrew.features.builds.previews.server import Previews
from threadcrew.features.federation import inbox
from threadcrew.features.hosts.registry import Registry
from threadcrew.features.hosts.wake import wake_hosts
from threadcrew.features.triggers import webhooks as hooks
from threadcrew.intake.webhooks import handle_webhook
from threadcrew.ports import tell
from threadcrew.store import Store
from threadcrew.tasks.commits import commit
from threadcrew_infra.application import APPLICATION
from threadcrew_infra.config.schema import Config

FUNCTIONS = sorted(handler.parent.name for handler in APPLICATION.glob("functions/*/handler.py"))
STATE_MACHINE = json.loads((APPLICATION / "statemachines/task.asl.json").read_bytes())
URL, PREVIEW_URL = "https://stack.invalid", "https://previews.invalid"
BOTS = {name: {"instructions": f"Be the {name}."} for name in ("researcher", "writer", "editor")}
MODEL = {"provider": "openai", "name": "scripted", "api_key": "model-key-of-the-tests"}


class Clock:
    def __init__(self):
        self.now = 1_800_000_000.0

    def __call__(self):
        self.now += 0.0001
        return self.now

    def sleep(self, seconds):
        self.now += seconds


class Simulation:
    def __init__(self, clock, url=URL, carry=None):
        platforms.lookups.cache_clear()  # a fake may get an earlier one's port, and would inherit its people
        self.clock, self.url, self.carry = clock, url, carry
        self.table = MemoryTable()
        self.blobs = MemoryBlobs()
        self.model = Script()
        self.secrets = {"PLATFORM_KEY": "platform key", "MODEL_KEYS": "{}", "HOST_KEYS": '{"tickets": "ticket key"}'}
        self.converter = InProcessConverter(self.blobs)
        self.deployment = Deployment(
            Store(self.table), self.blobs, self, self.converter, self.secrets.__getitem__, clock
        )
        self.store, self.secret_store = self.deployment.store, self.deployment.secret_store
        self.roles = {function: Role(function, self) for function in FUNCTIONS}
        self._as = {function: role.deployment for function, role in self.roles.items()}
        self.signals = []
        """Sent, and not yet acted on."""
        self.timers = {}
        """What waits for a time: executions by their token, and `FlushOutbox` signals that were put back."""
        self.time_limit = 900
        self.price = None
        """Of a call to the model."""
        self.hosts, self.sockets = Registry(self.deployment), FakeSocketApi(self._as["hosts"], self.roles["hosts"])
        self.switched = []
        """Pairs of a host, and "wake" or "sleep"."""
        self.preview_is_down = False
        self._machine = StateMachine(STATE_MACHINE, self.invoke_task, self)
        self._serial = count()
        self._config = {"models": {"default": MODEL}, "bots": BOTS}
        self._api = Services(self._as["api"], self.roles["api"].transfers(self.sockets), "wss://sockets.invalid/v1")
        self._worker = self.worker(self)
        self._previews = Previews(self._as["preview"])
        self.configure()
        self.sign_up("alice", web.TOKEN)

    def configure(self, **sections):
        self._config |= sections
        config = Config.model_validate(json.loads(json.dumps(self._config), parse_int=str))
        apply(config, (self.url, PREVIEW_URL), self.deployment, self.secrets.__setitem__)
        self.clock.now += 30

    # What a test does

    def request(self, path, headers, body):
        url = urlsplit(path)
        if url.path.endswith("/oauth"):
            event = {"routeKey": f"GET {url.path}", "queryStringParameters": dict(parse_qsl(url.query))}
            return itemgetter("statusCode", "body")(installation_worker.handle(self._as["installation_worker"], event))
        if url.path.startswith("/hooks/"):
            event = {"rawPath": url.path, "body": base64.b64encode(body).decode(), "isBase64Encoded": True}
            event["headers"] = {name.lower(): value for name, value in headers.items()}
            return itemgetter("statusCode", "body")(hooks.handle_request(self._as["hooks"], event))
        if not url.path.startswith(("/api/", "/files/")):
            return tuple(handle_webhook(self._as["ingress"], path.split("/")[1], headers, body))[:2]
        response = self.call_api("GET" if body is None else "POST", path, headers, body)
        return response["statusCode"], response["body"] or response["headers"]["location"]

    def call_api(self, method, path, headers, body=None):
        url, headers = urlsplit(path), {"content-type": "application/json", **headers}
        event = {
            "rawPath": url.path,
            "queryStringParameters": dict(parse_qsl(url.query)),
            **({"cookies": headers.pop("cookie").split("; ")} if "cookie" in headers else {}),
            "headers": headers,
            "requestContext": {"stage": "$default", "http": {"method": method, "path": url.path}},
            "body": body and body.decode(),
        }
        return api.handle(self._api, event, None)

    def take_peer_message(self, request):
        status, reply = inbox.handle(self._as["peers"], request)
        return status, reply.encode()

    def open_preview(self, url, method="GET", headers=None):
        """Gives an `httpx.Response`, and follows no redirect."""
        parts = urlsplit(url)
        assert f"{parts.scheme}://{parts.netloc}" == PREVIEW_URL
        event = {"rawPath": parts.path, "rawQueryString": parts.query, "headers": headers or {}}
        reply = self._previews.handle(event | {"requestContext": {"http": {"method": method}}})
        return httpx.Response(reply["statusCode"], headers=reply["headers"], content=base64.b64decode(reply["body"]))

    async def fetch(self, url):
        """The model function's way to a preview."""
        if self.preview_is_down:
            raise OSError("ConnectError")
        reply = self.open_preview(url)
        return reply.status_code, reply.content

    def sign_up(self, name, token=None, *, owner=False):
        """Gives someone an account whose id is their name, and returns their API token."""
        account, token = Account(name, name.title(), owner), token or sign_ins.new_secret()
        commit(self.deployment, lambda at: self.store.accounts.get(name) or members.add(at, account))
        commit(
            self.deployment, lambda at: sign_ins.add(at, account, token, "token", "tests", None, grants_access=owner)
        )
        return token

    def deliver(self, chat, said, **signing):
        """The webhook alone. Returns its status."""
        body = getattr(said, "body", said)
        status, reply = self.request(*chat.webhook(body, **signing))
        if status == 200:
            chat.acknowledged(body, reply)
        return status

    def tell(self, chat, *words, hold=(), **details):
        """A message, and all that follows from it at once."""
        said = chat.say(*words, **details)
        assert self.deliver(chat, said) == 200
        self.settle(hold)
        return said

    def press(self, chat, post, label, author="alice", *, hold=(), value=None):
        assert self.deliver(chat, chat.press(post, value or post.buttons[label], author)) == 200
        self.settle(hold)

    def settle(self, hold=()):
        """Acts on every signal, but for those of the kinds in `hold`."""
        while signal := next((signal for signal in self.signals if not isinstance(signal, hold)), None):
            self.signals.remove(signal)
            self._act_up_to(hold, signal)

    def _act_up_to(self, hold, signal):
        """A direct task's functions do two things at one signal. To hold the second's signal stops them in between."""
        if isinstance(signal, StartInWorker) and issubclass(Dispatch, hold):
            with patch.object(direct_start, "_claimed", lambda sent, _: sent):
                direct_start.claim(self._as["task"], signal)
        elif isinstance(signal, Advance) and issubclass(FlushOutbox, hold):
            self.send(deliver.advance(self._as["deliver"], signal))
        else:
            self.act_on(signal)

    def wait(self, seconds, hold=(), *, sweeper=True):
        """Lets time pass: timers fire, and the sweeper runs once a minute."""
        end = self.clock.now + seconds
        while True:
            self.settle(hold)
            minute = (self.clock.now // 60 + 1) * 60
            moment, key = min([(minute, "sweep"), *((at, key) for key, (at, _) in self.timers.items())])
            if moment > end:
                self.clock.now = max(self.clock.now, end)
                return
            self.clock.now = max(self.clock.now, moment)
            if key != "sweep":
                self.timers.pop(key)[1]()
            elif sweeper:
                sweep(self._as["sweeper"], lambda: 55)

    def lose_everything_but_the_table(self):
        self.signals.clear()
        self.timers.clear()

    def unfinished(self):
        """The records that the sweeper would come to, but for those that are due again as long as they last."""
        lasting = ("INSTALLATION#", "SCHEDULE#")
        return [key for key in self.table.overdue(float("inf")) if not key.partition.startswith(lasting)]

    def task(self, said):
        rows = (json.loads(row.body) for key, row in self.table.rows.items() if key.sort == "STATE")
        asked = (row for row in rows if said.id in [each.get("request_id") for each in (row, *row.get("joined", ()))])
        return self.store.tasks.get(said.task or next((row["id"] for row in asked), "-"))

    # Step Functions, Lambda, SQS and the wake actions

    def send(self, signal):
        if isinstance(signal, WakeHost) and signal.after_s:
            self.repeat(signal.replace(after_s=0), "", signal.after_s)
        else:
            self.signals.append(signal)

    def repeat(self, signal, _receipt, after_s):
        self.after(after_s, lambda: self.send(signal))

    def call_platform_worker(self, call):
        reply = platform_worker.handle(
            self._as["platform_worker"], call, lambda: self.time_limit, self._sleep, self.carry
        )
        return msgspec.json.encode(reply)

    def call_connection_worker(self, call):
        return msgspec.json.encode(self.run_connection_worker(msgspec.to_builtins(call)))

    def run_connection_worker(self, event):
        return connection_worker.handle(self._as["connection_worker"], event)

    def _sleep(self, seconds):
        self.clock.now += seconds

    def switch(self, host, action):
        self.switched.append((host.name, action))

    def act_on(self, signal):
        match signal:
            case _ if isinstance(signal, ForModel):
                self._worker.handle(signal, lambda: self.time_limit)
            case Start(task, run):
                self._machine.start(task, run)
            case Wake(token, move):
                self._machine.wake(token, move)
            case _ if isinstance(signal, ForDeliver):
                deliver.handle(self._as["deliver"], signal, "", lambda: 40)
            case _ if worker_for(signal) in ("platform_worker", "connection_worker"):
                getattr(self, f"call_{worker_for(signal)}")(signal)
            case _ if isinstance(signal, ForInstallationWorker):
                installation_worker.handle(self._as["installation_worker"], msgspec.to_builtins(signal))
            case WakeHost():
                wake_hosts(self._as["wake"], self.switch, signal, "")
            case _ if isinstance(signal, ForSockets):
                tell(self.sockets, signal)

    def invoke_task(self, event):
        return execution.handle(self._as["task"], event)

    def cancel(self, key):
        return self.timers.pop(key, None) is not None

    def after(self, seconds, action):
        key = f"timer-{next(self._serial)}"
        self.timers[key] = self.clock.now + seconds, action
        return key

    # The model

    def worker(self, models):
        async def sleep(seconds):
            self._sleep(seconds)

        return Worker(self._as["model"], models, self.fetch, sleep)

    def use_providers(self, server):
        """From now on the model function makes real requests, to a `FakeModels`."""
        self._worker, self.model = self.worker(None), server.script

    def _heard(self, piece, listener):
        """What a piece of an answer causes is delivered before the next one comes."""
        if listener:
            listener(piece)
        for flush in [signal for signal in self.signals if isinstance(signal, FlushOutbox)]:
            self.signals.remove(flush)
            self.act_on(flush)
        return piece

    async def ask(self, _model, key, prompt, listener=None):
        return await self.model.reply_to(
            prompt, key, self.price, lambda piece: self._heard(piece, listener), self._sleep
        )
