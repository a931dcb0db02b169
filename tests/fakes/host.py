"""A host that speaks the protocol to a simulation, and does only what a test tells it to."""

import hashlib
import io
import zipfile
from itertools import count

import msgspec

from threadcrew.domain.builds.contracts import Finding
from threadcrew.wire import messages, proofs
from threadcrew.wire.keys import PrivateKeys
from threadcrew.wire.messages import HostedBot, Outcome, Progress, Request, StepReport, Sync, Upload, Uploaded

ABLE = {"streaming": 1, "approvals": 1, "cancel": 1, "files": 1, "hints": 1}


class Held:
    """A claimed step."""

    def __init__(self, claimed, work):
        self.claimed, self.work = claimed, work
        workspace = work.workspace.id if work.workspace else ""
        self.report = StepReport(claimed.task, claimed.attempt, work.context, workspace=workspace)
        self.verdicts = {}
        self.cancelled = False


class FakeHost:
    def __init__(self, crew, name="laptop", bots=("coder", "tester"), takes_bots=False, builds=None):
        self.crew, self.name, self.keys = crew, name, PrivateKeys.generate()
        self.bots, self.capabilities, self.concurrency = bots, ABLE, 1
        self.takes_bots, self.workspaces = takes_bots, set()
        self.builds = builds
        """Its `Abilities`."""
        self.process, self.connection = "first", None
        self.held, self.taken, self.reply = [], [], None
        self._replies, self._ids, self._beat = [], count(1), None

    def pair(self, code=None):
        return self.crew.sockets.post(messages.PAIR_PATH, self.keys.pairing(code or self.crew.hosts.add(self.name)))

    def ask_for_ticket(self, protocol=messages.PROTOCOL, proof=None):
        proof = proof or proofs.prove(self.keys, self.name, self.crew.clock())
        return self.crew.sockets.post(messages.TICKET_PATH, messages.TicketRequest(self.name, proof, protocol))

    def ticket(self):
        return self.ask_for_ticket()[1]["ticket"]

    def connect(self):
        self.connection = self.crew.sockets.connect(self.ticket(), self.hear)
        self.sync()

    def disconnect(self):
        self.crew.sockets.close(self.connection)

    def vanish(self):
        """Its lid is shut, and API Gateway has not noticed."""
        del self.crew.sockets.open[self.connection]

    @property
    def is_connected(self):
        return self.connection in self.crew.sockets.open

    # What its agents do, in the oldest step that it holds

    def finish(self, text="THE-ANSWER", **outcome):
        self.report(outcome=Outcome(text, **outcome))

    def check(
        self, *failing, page=b"<h1>THE-PAGE</h1>", unsaid=(), says="All tests pass!", tokens=0, causes=(), **checked
    ):
        """Ends a build's round. `failing` has what its findings are about, and each of those gets `causes`."""
        contract = self.held[0].work.order.contract
        proof = {"causes": tuple(causes), "count": 3, "has_effect": True} if self.builds.is_strict else {}
        findings = [
            Finding(about, about not in failing, f"EVIDENCE-{about}", **proof)
            for about in contract.required
            if about not in unsaid
        ]
        name, archive = f"{contract.name}-v{contract.version}", io.BytesIO()
        with zipfile.ZipFile(archive, "w") as packing:
            packing.writestr("index.html", page)
        files = {f"{name}-source.zip": archive.getvalue(), f"{name}.zip": archive.getvalue(), "SHA256SUMS": b"sums"}
        files |= {"desktop.png": b"wide", "phone.png": b"narrow"}
        source, package, sums, *screenshots = (self.keep(*file, n).file for n, file in enumerate(files.items()))
        whole = messages.Checked(tuple(findings), source, package, sums, tuple(screenshots))
        self.finish(says, checked=whole.replace(**checked), tokens=tokens)

    def progress(self, **progress):
        self.report(progress=Progress(self.held[0].report.progress.events + 1, **progress))

    def ask(self, command="rm -r build", kind="execute", number=None, **details):
        number = number or max([0, *self.held[0].verdicts]) + 1
        self.report(requests=(Request(number, kind, command, **details),))

    def keep(self, name, content, number=0, sha256=None, **whose):
        digest = sha256 or hashlib.sha256(content).hexdigest()
        return self.for_step(messages.Keep, self.upload(content), number, name, digest, **whose)

    def fetch(self, file, **whose):
        """The bytes, or the refusal."""
        reply = self.for_step(messages.Fetch, file.id, **whose)
        return self.download(reply.url) if isinstance(reply, messages.Located) else reply

    def history(self, count=30, **whose):
        reply = self.for_step(messages.ReadHistory, count, **whose)
        return reply.text if isinstance(reply, messages.History) else reply

    def hints(self, *known):
        return self.for_step(messages.TakeHints, known)

    def for_step(self, kind, *fields, step=None):
        report = (step or self.held[0]).report
        return self.call(kind(next(self._ids), self.name, report.task, report.attempt, *fields))

    def report(self, **changes):
        self.held[0].report = self.held[0].report.replace(**changes)
        self.sync()

    # The protocol

    def sync(self, *, reply_is_lost=False):
        if self.is_connected and (reply := self.call(self.state())) and not reply_is_lost:
            self._take(reply)
        self.crew.settle()

    def state(self):
        busy = [step.work.bot for step in self.held if not (step.report.outcome or step.work.workspace)]
        offers = {bot: HostedBot(self.concurrency - busy.count(bot), self.capabilities) for bot in self.bots}
        reports = tuple(step.report for step in self.held)
        new_bots = messages.NewBots(self.concurrency, self.capabilities) if self.takes_bots else None
        building = HostedBot(self.concurrency - busy.count("builder"), self.capabilities)
        builder = self.builds and messages.Builder(building, self.builds)
        return Sync(
            next(self._ids), self.name, self.process, offers, reports, new_bots, tuple(self.workspaces), builder
        )

    def call(self, message):
        sockets, frame = self.crew.sockets, message if isinstance(message, bytes) else msgspec.json.encode(message)
        if len(frame) > messages.LARGEST_FRAME:
            return self.call(Uploaded(message.id, self.name, self.upload(frame)))
        sockets.receive(self.connection, frame)
        reply = self._replies.pop() if self._replies else None
        is_large = isinstance(reply, messages.Download)
        return msgspec.json.decode(sockets.objects[reply.url], type=messages.Reply) if is_large else reply

    def upload(self, content):
        form = self.call(Upload(next(self._ids), self.name, len(content)))
        self.crew.sockets.upload(form, content)
        return form.name

    def download(self, url):
        return self.crew.blobs.objects[url.rpartition("/")[2]]

    def _take(self, reply):
        wanted = {each.task: each for each in reply.wanted}
        for step in self.held:
            if (each := wanted.get(step.report.task)) and each.request:
                step.verdicts[each.request] = each.approved
            step.cancelled = not (each or step.report.outcome)
        claimed = [Held(each, self.keys.decrypt(each)) for each in reply.claimed]
        self.held = [*(step for step in self.held if step.report.task in wanted), *claimed]
        self.taken += claimed
        self.reply = reply
        self.workspaces -= set(reply.unwanted)
        self.workspaces |= {step.work.workspace.id for step in claimed if step.work.workspace}
        self._plan_sync(reply.again_s)

    def _plan_sync(self, after_s):
        self.crew.timers.pop(self._beat, None)
        self._beat = self.crew.after(after_s, self.sync)

    def hear(self, frame):
        message = msgspec.json.decode(frame, type=messages.ToHost)
        self.sync() if isinstance(message, messages.NotifyHost) else self._replies.append(message)
