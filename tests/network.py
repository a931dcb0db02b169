"""Several simulated deployments on one clock, and the requests between them."""

from random import Random
from typing import NamedTuple
from urllib.parse import urlsplit

from tests.simulation import Clock, Simulation
from threadcrew.app.sweeper import sweep
from threadcrew.domain.federation.peer_messages import PATH
from threadcrew.domain.task.effects import FlushPeerOutbox
from threadcrew.features.federation import membership, signatures


class Request(NamedTuple):
    to: str
    body: bytes
    status: int

    @property
    def signed(self):
        return signatures.read(self.body.decode())


class Network:
    def __init__(self, simulation=Simulation):
        self._simulation = simulation
        self.clock = Clock()
        self.crews = {}
        self.down = set()
        """The names of those that neither act nor respond. Their tables stay."""
        self.deaf = set()
        """Of those whose responses are lost."""
        self.requests = []
        self.stops = []
        """The names of those that were asked for a file, in order."""
        self._random, self._faults = None, 0
        self._copies = []

    def jumble(self, seed, faults=0):
        """From now on peer messages overtake each other, and every request arrives again at some later moment.

        `faults` is the share of requests that time out, before or after they arrive. Those need `wait`, not `settle`.
        """
        self._random, self._faults = Random(seed), faults

    def add(self, name, **federation):
        crew = self.crews[name] = self._simulation(self.clock, f"https://{name}.invalid", self.carry)
        crew.configure(federation={"name": name, **federation})
        return crew

    def join(self, name, hub="hub"):
        invitation = membership.invite(self.crews[hub].deployment, name)
        membership.join(self.crews[name].deployment, self.carry, invitation)
        self.settle()
        return self.crews[name]

    def carry(self, url, body):
        name = urlsplit(url).hostname.removesuffix(".invalid")
        assert urlsplit(url).path == PATH
        if name in self.down:
            raise OSError("ConnectionRefusedError")
        if self._random:
            self._copies.append((name, body))
        if self._is_faulty():
            raise OSError("ReadTimeoutError")
        status, reply = self._deliver(name, body)
        if name in self.deaf or self._is_faulty():
            raise OSError("ReadTimeoutError")
        return status, reply

    def download(self, _our_url, url, _within_s):
        """Follows the redirects to the bucket of the last deployment on the way."""
        while (name := urlsplit(url).hostname.removesuffix(".invalid")) != "bucket":
            if name in self.down:
                raise ConnectionError("ConnectionRefusedError")
            self.stops.append(name)
            response = self.crews[name].call_api("GET", urlsplit(url).path, {})
            if response["statusCode"] != 302:
                raise FileNotFoundError if response["statusCode"] == 404 else ConnectionError
            url = response["headers"]["location"]
        yield from self.crews[self.stops[-1]].blobs.read(url.rpartition("/")[2])

    def stop(self, name):
        self.down.add(name)
        self.crews[name].lose_everything_but_the_table()

    def start(self, name):
        self.down.discard(name)

    def settle(self, hold=()):
        held = (hold, FlushPeerOutbox) if self._random else hold
        while True:
            while busy := [crew for crew in self._up() if any(not isinstance(each, held) for each in crew.signals)]:
                for crew in busy:
                    crew.settle(held)
            if not (self._random and self._move_one(hold)):
                return

    def wait(self, seconds, hold=()):
        """Lets time pass for all: timers fire, and the sweepers run once a minute."""
        end = self.clock.now + seconds
        while True:
            self.settle(hold)
            timers = [(at, key, crew) for crew in self._up() for key, (at, _) in crew.timers.items()]
            moment, key, owner = min([((self.clock.now // 60 + 1) * 60, "", None), *timers], key=lambda each: each[0])
            self.clock.now = max(self.clock.now, min(moment, end))
            if moment > end:
                return
            if owner:
                owner.timers.pop(key)[1]()
            for crew in [] if owner else self._up():
                sweep(crew.roles["sweeper"].deployment, lambda: 55)

    def _move_one(self, hold):
        """Any one of the peer messages that are about to leave, and the copies that are on their way."""
        mails = [(crew, each) for crew in self._up() for each in crew.signals if not isinstance(each, hold)]
        if not mails and not self._copies:
            return False
        if (index := self._random.randrange(len(mails) + len(self._copies))) < len(mails):
            crew, mail = mails[index]
            crew.signals.remove(mail)
            crew.act_on(mail)
        elif (copy := self._copies.pop(index - len(mails)))[0] not in self.down:
            self._deliver(*copy)
        return True

    def _deliver(self, name, body):
        status, reply = self.crews[name].take_peer_message(body)
        self.requests.append(Request(name, body, status))
        return status, reply

    def _is_faulty(self):
        return self._random and self._random.random() < self._faults / 2

    def _up(self):
        return [crew for name, crew in self.crews.items() if name not in self.down]
