"""The scene of `tools.py`, with a stdio server on a host that vanishes, restarts, and misses replies.

Each call goes through the table to the host, and its answer comes back in a sync. The checks are those of `tools.py`.
The host's side is a stand-in, in the order of `threadcrew_host/server_calls.py`.
"""

import msgspec

import threadcrew.agents.tools.clients.mcp_results
import threadcrew.agents.tools.hosted_servers  # noqa: F401  before the schedule, as an import may use up randomness
from tests.faults.bots import Host
from tests.faults.scenes.tools import WRITING, Tools
from threadcrew.domain.bots.servers import Offer, RemoteTool
from threadcrew.wire.messages import CallReport, ServerAnswer

_OFFER = Offer(tools=tuple(RemoteTool(name, "", {"type": "object"}) for name in ("list", *WRITING)))


class ServingHost(Host):
    def __init__(self, scene):
        super().__init__(scene.crew, scene.chaos)
        self._tracker, self._answers, self._reported = scene.tracker, {}, ()

    def state(self):
        self._reported = tuple(CallReport(*each) for each in self._answers.items())
        return super().state().replace(servers=("tracker",), calls=self._reported)

    def go(self):
        process = self.process
        super().go()
        if self.process != process:
            self._answers = {}

    def _take(self, reply):
        super()._take(reply)
        for report in (report for report in self._reported if report.id not in reply.wanted_calls):
            del self._answers[report.id]
        for call in (call for call in reply.claimed_calls if call.id not in self._answers):
            self._answers[call.id] = msgspec.json.encode(self._answer(self.keys.decrypt_request(call)))
            self.syncs_at = 0

    def _answer(self, request):
        self._tracker.heard.append(request)
        if request.tool is None:
            return ServerAnswer(offer=_OFFER)
        if request.tool not in WRITING:
            return ServerAnswer("open")
        self._tracker.close(request.tool, request.arguments)
        if self._chaos.chance.random() < 0.5:  # also once the other faults have ended, since a call is slow to come
            return ServerAnswer("closed")
        self._chaos.note("tool's answer lost")
        if self._chaos.chance.random() < 0.3:
            return ServerAnswer("the server has ended", failure="in_doubt")
        self._has_crashed = True
        return ServerAnswer("closed")

    def _sync(self):
        self._has_crashed = False
        super()._sync()
        if self._has_crashed:
            self._chaos.note("host restarted in a call")
            self.process, self._answers = f"{self.process}x", {}


class Stdio(Tools):
    def serve(self):
        self.let_workers_sleep()
        self.host = ServingHost(self)
        self.host.pair()
        self.host.connect()
        return {"host": "laptop"}

    def moves(self):
        return super().moves() | {self.schedule.wait_if_idle: 60, self.host.go: 1, self.host.come: 15}
