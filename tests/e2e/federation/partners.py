"""Owners who work together through the command line and the web chat's API alone, as in any release."""

import hashlib
import json
import re
import uuid
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import httpx

from tests.stack import until

TRANSLATOR = {
    "card": "Translates contracts.",
    "outside": {"discoverable": True, "callable": True, "peers": ["hub", "acme", "globex"]},
}


class Partner:
    """A stack that offers `translator`, and its owner."""

    def __init__(self, name, stack, *options, verify=True):
        self.name, self.stack, self._options = name, stack, options
        self.tunnel = ()
        """The option that gives peers another address than the stack's own."""
        self.http = stack.enter_context(httpx.Client(timeout=60, trust_env=False, verify=verify))
        stack.config["federation"] = {"name": name, "hub": name == "hub"}
        stack.config["bots"] = stack.config["bots"] | {"translator": TRANSLATOR}
        del stack.config["telegram"], stack.config["discord"]

    def start(self):
        self.stack.start(*self._options)
        self.url, code = re.search(r"(https?://\S+)/#/enter/(\w+)", self.run("login")).groups()
        self.own_room = self("POST", "/sign-ins", code=code)["id"]
        self.address = f"{self.own_room}@{self.name}"

    def run(self, *arguments):
        run = self.stack.run(*arguments)
        assert run.returncode == 0, run.stderr
        return run.stdout

    def __call__(self, method, path, **body):
        response = self.http.request(
            method, f"{self.url}/api/v1{path}", json=body or None, headers={"x-threadcrew": "1"}
        )
        assert response.is_success, response.text
        return response.json()

    def invitation_for(self, name):
        return json.loads(self.run("peers", "invite", name, "--json", *self.tunnel))["invitation"]

    def group(self):
        return self("POST", "/rooms", client_id=uuid.uuid4().hex, name=uuid.uuid4().hex, members=[])["id"]

    def room_with_bot_of(self, home):
        said = self.say(room := self.own_room, f"bots add translator.{home.name}")
        until(lambda: self.messages(room)[-1]["id"] > said["id"], every=0.2)
        return room

    def say(self, room, text, **files):
        """Each further argument is a text file's stem and bytes."""
        ids = [self._upload(room, f"{stem}.txt", content) for stem, content in files.items()]
        return self("POST", f"/rooms/{room}/messages", client_id=uuid.uuid4().hex, text=text, files=ids)

    def messages(self, room):
        return self("GET", f"/rooms/{room}/messages")["messages"][::-1]

    def reads(self, room, words):
        """Waits for a message with these words."""
        try:
            return until(lambda: [each for each in self.messages(room) if words in each["text"]], every=0.2)[-1]
        except AssertionError:
            raise AssertionError(f"{words!r} is not in {[each['text'] for each in self.messages(room)]}") from None

    def download(self, room, message):
        path = f"/api/v1/rooms/{room}/messages/{message['id']}/files/{message['files'][0]['id']}"
        return self.http.get(self.url + path, follow_redirects=True)

    def share(self, room, guest):
        """Returns the room's id at the guest's deployment."""
        name = self("GET", f"/rooms/{room}")["name"]
        self("PUT", f"/rooms/{room}/guests/{quote(guest.address)}")
        (invitation,) = until(lambda: guest("GET", "/rooms")["invitations"], every=0.2)
        guest("POST", f"/room-invitations/{invitation['id']}/accept")
        return until(lambda: {each["name"]: each["id"] for each in guest("GET", "/rooms")["rooms"]}.get(name))

    def _upload(self, room, name, content):
        form = self("POST", f"/rooms/{room}/uploads", size=len(content))
        self.http.post(
            httpx.URL(self.url).join(form["url"]), data=form["fields"], files={"file": content}
        ).raise_for_status()
        about = {"name": name, "media_type": "text/plain", "sha256": hashlib.sha256(content).hexdigest()}
        return self("POST", f"/rooms/{room}/files", upload=form["upload"], **about)["id"]


def federate(hub, *members):
    with ThreadPoolExecutor() as threads:
        list(threads.map(Partner.start, (hub, *members)))
    for member in members:
        member.run("peers", "join", hub.invitation_for(member.name), *member.tunnel)

    def all_know_the_others_bots():
        for each in (*members, hub):
            each.stack.sweep()
        return all(len(each("GET", "/directory?q=translator")["offers"]) == len(members) for each in (hub, *members))

    until(all_know_the_others_bots, 200, every=1)


def assert_calls(caller, home):
    room, request = caller.room_with_bot_of(home), uuid.uuid4().hex
    caller.say(room, f"@translator.{home.name} {request}")
    caller.reads(room, f"translator answers: {request}")
    assert [call.request for call in home.stack.model.calls].count(request) == 1


def call_with_files(caller, home):
    """Sends a file to a bot that makes one. Returns the room, once the answer has come."""
    room, answer = caller.room_with_bot_of(home), uuid.uuid4().hex
    home.stack.model.queue("translator", f'{answer}\n\n<attach name="made.txt">\nTHE-MADE-FILE\n</attach>')
    caller.say(room, f"@translator.{home.name} translate the attachment", contract=b"THE-CONTRACT")
    caller.reads(room, answer)
    return room


def assert_share_a_room(home, guest):
    """With words and a file each way."""
    home.say(room := home.group(), "From the home", terms=b"the terms")
    mirror = home.share(room, guest)
    assert guest.download(mirror, guest.reads(mirror, "From the home")).content == b"the terms"
    guest.say(mirror, "From the guest", reply=b"the reply")
    assert home.download(room, home.reads(room, "From the guest")).content == b"the reply"
    guest.reads(mirror, "From the guest")
