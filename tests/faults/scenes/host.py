"""The scene of a bot that asks for approvals, on a host that comes and goes."""

from tests.faults import bots
from tests.faults.scenes.scene import Scene


class Host(Scene):
    requests = ("@coder", ["coder"]), ("@researcher @coder", ["researcher", "coder"]), ("@writer", ["writer"])

    def set_up(self):
        self.host = bots.Host(self.crew, self.chaos)
        self.host.pair()
        self.host.connect()

    def moves(self):
        return {self.host.work: 25, self.host.go: 1.5, self.host.come: 8}
