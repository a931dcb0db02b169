"""The scene of a build: Alice confirms a contract, its host comes and goes, and a third of the rounds fail.

No round may run unconfirmed, or twice unasked. The one delivery must have the preview and files of a round that passed.
"""

import hashlib
import io
import re
import zipfile
from collections import Counter
from functools import partial

from tests.builds import contracted, will_contract, will_propose
from tests.crews import question
from tests.faults import bots
from tests.faults.scenes.files import shared_files
from tests.faults.scenes.scene import Scene
from tests.simulation import PREVIEW_URL
from threadcrew.domain.builds.contracts import Abilities, Finding
from threadcrew.wire import messages

BUILD = "mark0x0"


class Builder(bots.Host):
    """It hands in a round's files one at a time, and then findings of which one may fail."""

    def __init__(self, crew, chaos):
        super().__init__(crew, chaos)
        self.builds, self._kept = Abilities("bubblewrap", browser=True, is_strict=True), {}
        self.passed = {}
        """The files of each attempt whose checks have passed."""

    def work(self):
        if self._working():
            self.syncs_at = 0

    def _sync(self):
        for step in self._working() if self.is_connected else ():
            self._hand_in(step)
        super()._sync()

    def _working(self):
        return [step for step in self.held if not step.report.outcome]

    def _hand_in(self, step):
        if step.cancelled:
            step.report = step.report.replace(outcome=messages.Outcome("Cancelled."))
            return
        attempt = step.claimed.attempt
        files, kept = _files(attempt), self._kept.setdefault(attempt, [])
        for name, content in list(files.items())[len(kept) :]:
            if (file := self._keep(step, len(kept), name, content)) is None:
                return
            kept.append(file)
        failing = self._chaos.chance.choice([None, None, "check-1"])
        findings = tuple(Finding(about, about != failing) for about in step.work.order.contract.required)
        step.report = step.report.replace(
            outcome=messages.Outcome("All pass!", checked=messages.Checked(findings, *kept))
        )
        if not failing:
            self.passed[attempt] = files

    def _keep(self, step, number, name, content):
        self._replies.clear()
        form = self.is_connected and self.call(messages.Upload(next(self._ids), self.name, len(content)))
        if not (hasattr(form, "fields") and self.is_connected):
            return None
        self.crew.sockets.upload(form, content)
        digest = hashlib.sha256(content).hexdigest()
        reply = self.for_step(messages.Keep, form.name, number, name, digest, step=step)
        return getattr(reply, "file", None)

    def _turn(self, step):
        work, claimed = step.work, step.claimed
        return bots.Turn(work.bot, BUILD, claimed.task, claimed.attempt, repr(work), round=work.order.round)


class Builds(Scene):
    most_requests = 1
    platform_calls = ("post", "look", "edit", "upload", "upload")

    def set_up(self):
        crew, chat = self.crew, self.chat
        crew.configure(builds={"hosts": ["laptop"], "roles": ["member"]})
        self.host = Builder(crew, self.chaos)
        self.host.pair()
        self.host.connect()
        will_propose(crew.model)
        asked = crew.tell(chat, "discuss a todo app")
        crew.press(chat, question(chat, asked), "Run")
        crew.tell(chat, "SMALL-TALK", after=asked)
        will_contract(crew.model, contracted(features=[f"{BUILD}."]))
        self._request = self.people.adopt(crew.tell(chat, "build this", after=asked), BUILD)

    def moves(self):
        moves = {self.host.go: 0.7, self.host.come: 8, self.host.work: 25, self.people.command: 0.5}
        moves |= {self.schedule.let_time_pass: 1, self.schedule.wait_if_idle: 25, self.people.press: 3}
        return moves | {partial(self.people.press_shown, "Build"): 25, self.people.continue_if_paused: 10}

    def breaches(self, seen):
        state, rounds = seen.tasks[self._request].state, self.host.turns
        if rounds and not seen.pressed("Build", BUILD):
            yield 6, "a build began that its author had not confirmed"
        if any("SMALL-TALK" in turn.seen for turn in rounds):
            yield 5, "the builder saw its conversation"
        posts = [post for post in seen.posts if "SHA-256" in post.text]
        if bool(posts) != (state == "done"):
            yield 3, f"the build is {state}, with {len(posts)} deliveries"
        if posts:
            yield from self._of_the_delivery(posts, seen)

    @property
    def counts(self):
        return {"rounds of builds": len(self.host.turns), "builds delivered": bool(self.chat.showing("SHA-256"))}

    def _of_the_delivery(self, posts, seen):
        page = self.crew.open_preview(re.search(rf"{PREVIEW_URL}[\w/-]+", posts[0].markup)[0])
        attempt = next((each for each in self.host.passed if page.content == _page(each)), None)
        if attempt is None:
            yield 3, "the preview shows nothing that has passed its checks"
            return
        shared = Counter(shared_files(self.crew, self.chat))
        if {*shared} != {(self._request.said.place, content) for content in self.host.passed[attempt].values()}:
            yield 3, "the files of the delivery are not those of its round"
        if len(posts) - 1 + shared.total() - len(shared) + seen.repeats > seen.doubts:
            yield 2, "a delivery or one of its files was posted twice"


def _page(attempt):
    return f"<h1>THE-PAGE of attempt {attempt}</h1>".encode()


def _files(attempt):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as packing:
        packing.writestr(zipfile.ZipInfo("index.html"), _page(attempt))
    return {"source.zip": b"source %d" % attempt, "site.zip": archive.getvalue(), "SHA256SUMS": b"sums %d" % attempt}
