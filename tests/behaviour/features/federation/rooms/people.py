"""People of several deployments, and a peer that writes whatever it likes."""

import json
from urllib.parse import quote, urlsplit

from tests.behaviour.features.webchat.conftest import Denied, Someone
from threadcrew.domain.federation.peer_messages import Send
from threadcrew.domain.webchat.rooms import account_at
from threadcrew.features.federation import file_grants
from threadcrew.tasks.commits import commit


class Person(Someone):
    """All that follows from what they do happens at once, in every deployment."""

    def __init__(self, network, home, name, **account):
        super().__init__(network.crews[home], name, **account)
        self.network, self.home, self.address = network, home, f"{name}@{home}"

    def __call__(self, method, path, body=None, hold=()):
        try:
            return super().__call__(method, path, body, hold)
        finally:
            self.network.settle(hold)

    def get(self, path):
        return super().__call__("GET", path, hold=object)

    def invite(self, room, address, **holding):
        self("PUT", f"/rooms/{room}/guests/{quote(address)}", **holding)

    def remove(self, room, address, **holding):
        self("DELETE", f"/rooms/{room}/guests/{quote(address)}", **holding)

    def lend(self, room, address, *bots, dollars=5, **holding):
        """Without bots, it takes them all away."""
        body = {"bots": bots, "monthly_dollars": dollars} if bots else None
        self("PUT" if bots else "DELETE", f"/rooms/{room}/guest-bots/{quote(address)}", body, **holding)

    def invitations(self):
        return self.get("/rooms")["invitations"]

    def accept(self, **holding):
        self("POST", f"/room-invitations/{self.invitations()[-1]['id']}/accept", **holding)

    def join(self, admin, room):
        admin.invite(room, self.address)
        self.accept()
        return self.mirror

    @property
    def mirror(self):
        return next((room["id"] for room in self.get("/rooms")["rooms"] if room["home"]), None)

    def members(self, room):
        return [member["id"] for member in self.get(f"/rooms/{room}")["members"]]

    def pending(self, room):
        pending = self.get(f"/rooms/{room}/pending")["pending"]
        return [(each["message"]["text"], each["failure"] and each["failure"]["code"]) for each in pending]

    def history(self, room):
        messages, cursor = [], ""
        while cursor is not None:
            page = self.get(f"/rooms/{room}/messages?limit=100" + (cursor and f"&cursor={cursor}"))
            messages, cursor = messages + page["messages"], page["next"]
        return messages[::-1]

    def view(self, room):
        """In words that are the same at every deployment."""

        def whole(person):
            return person if "@" in person else f"{person}@{self.home}"

        about = self.get(f"/rooms/{room}")
        messages = [
            (
                *(each[field] for field in ("id", "at", "text", "removed", "edited_at")),
                (each["sender"]["name"], each["sender"]["home"] or self.home),
                list(map(whole, each["mentions"])),
                each["quote"] and each["quote"]["excerpt"],
                [(file["name"], file["sha256"]) for file in each["files"]],
            )
            for each in self.history(room)
        ]
        return about["name"], sorted(whole(member["id"]) for member in about["members"]), messages

    def first_stop(self, room, message):
        """Where their deployment would ask for the message's first file."""
        deployment = self.network.crews[self.home].deployment
        rooms, entry = deployment.store.rooms, deployment.store.rooms.entry(room, message)
        return file_grants.first_stop(deployment, account_at(self.address), rooms.get(room), entry, entry.files[0])

    def download(self, room, message):
        """Gives the other deployments that were asked, and the bytes, which come from their own one's bucket."""
        file = next(each for each in self.history(room) if each["id"] == message)["files"][0]
        self.network.stops.clear()
        url = urlsplit(_location(self.raw("GET", f"/rooms/{room}/messages/{message}/files/{file['id']}")))
        assert url.hostname == "bucket.invalid"
        return [*self.network.stops], self.network.crews[self.home].blobs.objects[url.path.rpartition("/")[2]]


def follow(network, url):
    """Uses a grant. Gives the deployments on the way, and the bytes."""
    stops = []
    while (host := urlsplit(url).hostname.removesuffix(".invalid")) != "bucket":
        stops.append(host)
        url = _location(network.crews[host].call_api("GET", urlsplit(url).path, {}))
    return stops, network.crews[stops[-1]].blobs.objects[url[-32:]]


def _location(response):
    if response["statusCode"] != 302:
        raise Denied(json.loads(response["body"])["error"]["code"])
    return response["headers"]["location"]


def write(network, sender, to, body):
    deployment = network.crews[sender].deployment
    deployment.send(commit(deployment, lambda transaction: transaction.send(Send(to, body)))[1])
    network.settle()


def peer_messages(network, sender, kind=""):
    """Those that it has handed to the hub."""
    signed = (request.signed for request in network.requests if request.to == "hub")
    return [json.loads(bytes(each.claims.body)) for each in signed if each.claims.iss == sender and kind in each.kind]


def outbox(crew):
    return [key for key in crew.table.rows if key.partition.startswith("LETTERS#")]


def lose_peer_messages(crew):
    for key in outbox(crew):
        del crew.table.rows[key]


def stored(crew):
    return b"".join(row.body for row in crew.table.rows.values()).decode()


def much_later(network, seconds):
    network.clock.now += seconds
    network.wait(60)
