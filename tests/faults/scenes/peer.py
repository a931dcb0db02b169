"""The scene of another deployment's bot, which is called through a hub."""

from tests.faults.chaos import Invocation
from tests.faults.scenes.scene import Scene
from threadcrew.accounts import members


class Federated(Scene):
    """Of acme, the hub and globex, the last two may vanish."""

    def federate(self, **globex):
        self.network = self.schedule.network
        self.network.add("hub", hub=True)
        peer = self.network.add("globex")
        if globex:
            peer.configure(**globex)
        for name in ("globex", "acme"):
            self.network.join(name)

    def moves(self):
        return {self.schedule.run_something: 160, self._stop_or_start_a_peer: 2, self._replay_a_peer_message: 4}

    def _stop_or_start_a_peer(self):
        if (name := self.chance.choice(["hub", "globex"])) in self.network.down:
            return self.network.start(name)
        self.chaos.note("peer vanished", name)
        self.chaos.kill(lambda invocation: invocation.owner is self.network.crews[name])
        return self.network.stop(name)

    def _replay_a_peer_message(self):
        request = self.chance.choice(self.network.requests[-10:])
        if request.to not in self.network.down:
            self.chaos.note("peer message replayed")
            crew = self.network.crews[request.to]
            self.chaos.start(Invocation("peers", lambda: crew.take_peer_message(request.body), request.to, owner=crew))


class Peer(Federated):
    requests = (
        ("@translator.globex", ["translator"]),
        ("@researcher @translator.globex", ["researcher", "translator"]),
        ("@writer", ["writer"]),
    )

    def set_up(self):
        self.federate(bots={"translator": {"outside": {"discoverable": True, "callable": True, "peers": ["*"]}}})
        self.network.wait(60)
        members.appoint(self.crew.deployment, members.OWNER, "alice", owner=True)  # of the web chat alone
        owner = {} if self.chat.name == "web" else {"author": "olivia"}
        self.crew.tell(self.chat, "bots add translator.globex", **owner)
