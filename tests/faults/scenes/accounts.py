"""The scene of a bot that needs Alice's own account, which she connects, loses and connects again during the faults.

Bob and Olivia, who is an owner, are connected already, and try her buttons and her codes. The server must see only
Alice's account, and only once she has agreed. A link must stay out of her room, and no task may sleep through her
sign-in. The SDK's client is the real one, and the provider a stand-in without a socket.
"""

from functools import partial
from unittest.mock import patch
from urllib.parse import parse_qsl, urlsplit

import httpx2

from tests.behaviour.cast import identity
from tests.behaviour.connections.accounts import LINK, links
from tests.fakes.models import Use
from tests.fakes.oauth import TOKEN, Browser, code_on
from tests.faults.chaos import Invocation
from tests.faults.scenes.refreshes import DOCUMENTS, ORIGIN
from tests.faults.scenes.scene import Scene
from tests.faults.scenes.tools import Tracker
from tests.simulation import BOTS
from threadcrew.tasks import connections
from threadcrew.tasks.commits import commit

ONCE, ALWAYS = "Yes, this time", "Always in this room"


class Provider:
    """A sign-in's code is its person's name. It gives no refresh token."""

    def __init__(self, chaos, on_use):
        self._tracker, self._on_use, self._holders, self._issued = Tracker(chaos), on_use, {}, 0

    def revoke(self):
        self._holders = {token: name for token, name in self._holders.items() if name != "alice"}

    def respond(self, request):
        if request.url.path in DOCUMENTS:
            return httpx2.Response(200, json=DOCUMENTS[request.url.path])
        if request.url.path == "/token":
            self._issued += 1
            token = f"notes-access-{self._issued:032x}"
            self._holders[token] = dict(parse_qsl(request.content.decode()))["code"]
            return httpx2.Response(200, json={"access_token": token})
        if not (holder := self._holders.get(request.headers.get("authorization", "").removeprefix("Bearer "))):
            return httpx2.Response(401, headers={"www-authenticate": "Bearer"})
        self._on_use(holder)
        return self._tracker.respond(request)


class Accounts(Scene):
    requests = ("@operator", ["operator"]), ("@operator", ["operator"]), ("@operator @editor", ["operator", "editor"])
    most_requests, conversations = 4, 3

    def set_up(self):
        self.provider = Provider(self.chaos, self._note_use)
        self._visits, self._opened, self._agreed, self._misuses, self._used_by = [], set(), [], [], set()
        transport = httpx2.MockTransport(self.provider.respond)
        self.schedule.enter_context(patch.object(httpx2, "AsyncHTTPTransport", lambda: transport))
        server = {"url": f"{ORIGIN}/mcp", "per_person": True, "read_only": ["list"]}
        self.crew.configure(mcp={"tracker": server}, bots=BOTS | {"operator": {"tools": ["tracker"]}})
        for name in ("bob", "olivia"):
            holder = identity(self.chat, name)
            link, _ = commit(
                self.crew.deployment, partial(connections.begin, server="tracker", holder=holder, name=name)
            )
            commit(
                self.crew.deployment, partial(connections.confirm, identity=holder, code=self._visit(link.url, name))
            )
        if hasattr(self.chat, "open_direct_chat"):
            self.chat.open_direct_chat("alice")
        self.crew.roles["model"].deployment.sleep = self.chaos.sleep

    def moves(self):
        pace = {self.schedule.let_time_pass: 1, self.schedule.wait_if_idle: 3, self.schedule.ask: 12}
        others = {self.people.press: 0, self.people.command: 1, self.provider.revoke: 1}
        return pace | others | {self._open_a_link: 25, self._answer: 25}

    def ready(self):
        return [(visit, partial(self._visits.remove, visit)) for visit in self._visits]

    def reply(self, call, turn):
        wants_more = "call_tool" in call.tools and len(call.outputs) < 2
        return Use("call_tool", name="tracker__list", arguments={}) if wants_more else None

    def breaches(self, seen):
        yield from dict.fromkeys(self._misuses)
        rooms = {request.said.place.room for request in self.people.requests.values()}
        yield from ((5, f"a link was posted in {room}") for room, _ in links(self.chat) if room in rooms)
        if any(LINK.search(turn.seen) for turn in seen.turns):
            yield 5, "a link reached a model"
        signed_in = [record.at for record in self.schedule.log if record.msg == "mcp_connected"]
        for request, task in seen.tasks.items():
            events = seen.events(task, "asked", "wait_ended")
            for asked, ended in zip(events[::2], events[1::2], strict=False):
                has_slept = (asked.reason, ended.reason) == ("connect", "own.expired")
                if has_slept and any(asked.at < at < ended.at for at in signed_in):
                    yield 4, f"{request.mark} waited on after Alice had signed in"
        if TOKEN.search(
            repr([seen.turns, seen.posts, [vars(each) for each in self.schedule.log], self.crew.table.rows])
        ):
            yield 7, "a connection's token reached a model, a post, the log, or the table in the clear"

    @property
    def counts(self):
        signed_in = sum(record.msg == "mcp_connected" for record in self.schedule.log) - 2
        return {"sign-ins of a person": signed_in, "tasks that used a person's account": len(self._used_by)}

    def _note_use(self, holder):
        self._used_by.add(task := self.chaos.current.about.task)
        if holder != "alice":
            self._misuses.append((5, f"{holder}'s account served Alice's task {task}"))
        elif not any(label == ALWAYS or task in value for label, value in self._agreed):
            self._misuses.append((6, f"task {task} used Alice's account without her consent"))

    def _answer(self):
        shown = [post for post in self.chat.posts if ONCE in post.buttons]
        if shown and not self.people.pending():
            post, name = self.chance.choice(shown), self.chance.choice(["alice", "alice", "bob", "olivia"])
            label = self.chance.choice([ONCE, ONCE, ONCE, ALWAYS, "No"])
            self._agreed += [(label, post.buttons[label])] if name == "alice" and label != "No" else []
            self.people.press_as(post, post.text, label, post.buttons[label], name)

    def _open_a_link(self):
        if link := next((link for _, link in links(self.chat) if link not in self._opened), None):
            self._opened.add(link)
            self._visits.append(
                Invocation("connection_worker", partial(self._sign_in, link), "a browser", None, self.crew)
            )

    def _sign_in(self, link):
        if code := self._visit(link, "alice"):
            first = next(iter(self.people.requests.values())).said
            for name in self.chance.choice([["alice"], ["alice"], ["olivia", "alice"]]):
                self.people.say(f"connections confirm {code}", name, first)

    def _visit(self, link, name):
        """Returns the code, unless the link has expired."""
        browser = Browser(self.crew)
        if not (location := browser.open(link).headers.get("location")):
            return None
        asked = dict(parse_qsl(urlsplit(location).query))
        page = browser.finish(f"{asked['redirect_uri']}?code={name}&state={asked['state']}")
        return code_on(page) if page.status_code == 200 else None
