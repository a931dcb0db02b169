"""Guarantees 5 and 7 across all tests of a local stack: no secret, and no word of a private room, reaches an outlet."""

import base64
import re
from collections import defaultdict

import msgspec

from tests.fakes import oauth, oidc, slack
from tests.fakes.platforms import SERVICES
from threadcrew.domain.bots.bot import Memory
from threadcrew.domain.files.file import File, Rendition
from threadcrew.domain.messages.lines import Line
from threadcrew.domain.messages.message import Address, Attachment, Envelope
from threadcrew.domain.messages.routing import leading_names
from threadcrew.domain.webchat.rooms import Entry, Member, Room
from threadcrew.files import storage
from threadcrew.platforms import PLATFORMS
from threadcrew.prompts.texts import TEXTS
from threadcrew.store import keys
from threadcrew.store.archive import key_of
from threadcrew.wire.messages import Claimed

PLACES = {address: place for service in SERVICES.values() for address, place in service.private_rooms.items()}
ROOMS = [*PLACES, WEB_GROUP := Address("web", "home", "private")]
"""Every stack has these from its start."""

_SECRET_KEY = re.compile("token|secret|(api|encrypt)_key")
# Secrets that are made while a stack runs, and that it keeps only encrypted or as a hash.
_SHAPES = [
    re.compile(r"xox[be]-[\w-]{10,}"),  # what Slack grants
    re.compile(r"aW50ZXJhY3Rpb246\d+"),  # a Discord interaction's token
    re.compile(r"tcw_[\w-]{43}"),  # a sign-in or an API token
    oauth.TOKEN,
    re.compile(r"/#/(?:enter|join)/[0-9a-f]{48}"),
]
_OF_A_ROOM = re.compile(r"WORDS-OF-\S+?-END")
_ASIDE = "/aside"
_REQUEST = re.compile(r"<request(?:-\w{8})?>\n(.*?)\n</request(?:-\w{8})?>", re.DOTALL)
_CLAIMED = re.compile(rb'\{"task":"[^"]+","attempt":\d+,"sealed":"[\w+/=]+"\}')


def secrets_in(section):
    for key, value in section.items():
        if isinstance(value, dict):
            yield from secrets_in(value)
        elif _SECRET_KEY.search(key) and isinstance(value, str):
            yield value


class Watch:
    def __init__(self, stack):
        self._stack, self._marked = stack, set()
        self.secrets = {slack.CLIENT["client_secret"], oidc.CLIENT_SECRET}
        self.links = []
        """To the markers that the platforms hold."""
        self.outlets = defaultdict(list)
        """All that has reached each."""
        self.requests = defaultdict(set)
        """By their room's marker. A prompt or a host's work for one of them may have that marker."""

    def marker_of(self, address):
        return f"WORDS-OF-{self._stack.folder.name}-{address.room_key}-END"

    def plant(self):
        self._note_keys()
        store = self._stack.deployment.store
        if not store.rooms.get(WEB_GROUP.room):
            batch = store.batch(now := self._stack.deployment.clock())
            said = Entry("person", "owner", self.marker_of(WEB_GROUP), id=1, at=now)
            batch.put_room(Room(WEB_GROUP.room, "group", {"owner": Member("admin")}, "Private", last=1), said)
            batch.commit()
        for address in ROOMS:
            self._mark_at_its_platform(address)
            self._mark(address, store.bots.cards)
        self.mark_new_rooms()

    def mark_new_rooms(self):
        """Every room of the web chat is private, and so are a crew's channels and the chats that are linked singly."""
        stack = self._stack
        for partition in self._web_rooms():
            self.mark_web_room(partition.removeprefix(keys.WEB_ROOM))
        for channel in [*stack.slack.channels]:
            self._mark(Address("slack", slack.TEAM, channel), self._writer)
        for each in stack.deployment.store.installations.all():
            if PLATFORMS[each.platform].links_single_chats:
                self._mark(Address(each.platform, each.id, each.id), self._writer)

    def _web_rooms(self):
        stack, state = self._stack, keys.room("").sort
        if not stack.is_emulated:
            query = "SELECT pk FROM items WHERE pk GLOB ? AND sk = ?"
            return [pk for (pk,) in stack.owner.storage.database.read(query, [f"{keys.WEB_ROOM}*", state])]
        scan = stack.aws["dynamodb"].get_paginator("scan")
        return scan.paginate(
            TableName=stack.resources["Table"],
            ProjectionExpression="pk",
            FilterExpression="begins_with(pk, :web) AND sk = :state",
            ExpressionAttributeValues={":web": {"S": keys.WEB_ROOM}, ":state": {"S": state}},
        ).search("Items[].pk.S")

    def mark_web_room(self, room):
        self._mark(WEB_GROUP.replace(room=room), self._writer)

    def collect(self):
        """While the stack still runs."""
        stack = self._stack
        self._note_keys()
        self.outlets["the log"] += [*stack.log_lines(), *map(_text, (stack.folder / ".threadcrew").rglob("*.log"))]
        self.collect_records(stack.owner)

    def collect_records(self, owner):
        """Those of the stack, or of one that its rooms have moved to and that asks the same models."""
        entries = keys.entry("", 0).partition
        for item in owner.archive().items():
            key, body = key_of(item), item.get("body", {}).get("S")
            if key.partition.startswith(entries):
                own = self.marker_of(WEB_GROUP.replace(room=key.partition.removeprefix(entries)))
                self.outlets["a web room or mirror"].append(body.replace(own, ""))
            elif key == keys.envelope(key.partition.removeprefix(keys.TASK)):
                envelope = msgspec.json.decode(body, type=Envelope)
                task = envelope.joins and owner.store.tasks.get(envelope.joins)
                message = owner.store.tasks.request_of(task) if task else envelope.message
                self.requests[self.marker_of(message.address)].add(leading_names(message.text)[1])

    def collect_host(self, private_keys, heard, *texts):
        """A host's work is encrypted on its way, so it is opened here."""
        self.secrets |= {base64.b64encode(key).decode() for key in (private_keys.signing, private_keys.sealing)}
        work = [private_keys.decrypt(msgspec.json.decode(each, type=Claimed)) for each in _CLAIMED.findall(heard)]
        self.outlets["a host"] += [repr(heard), *texts]
        self.outlets["a host's work"] += [_texts_in(msgspec.to_builtins(each)) for each in work]

    def leaks(self):
        secrets = {*self.secrets, *secrets_in(self._stack.config)}
        secrets |= {token for chat in self._stack.chats for token in SERVICES[chat.name].tokens(chat)}
        return sorted((outlet, found) for outlet, text in self._seen().items() for found in _found(text, secrets))

    def outlets_with(self, words):
        return sorted(outlet for outlet, text in self._seen().items() if words in text)

    def _seen(self):
        stack = self._stack
        posts = [
            repr(each)
            for chat in stack.chats
            for each in (*chat.posts, *chat.ephemeral_messages, *chat.files, *getattr(chat, "offers", ()), chat.rooms)
        ]
        outlets = self.outlets | {
            "a post": posts,
            "a prompt": [self._without_its_own(_texts_in(request.fields)) for request in stack.models.requests],
            "a host's work": map(self._without_its_own, self.outlets["a host's work"]),
        }
        return {outlet: "\n".join(pieces) for outlet, pieces in outlets.items()}

    def _without_its_own(self, prompt):
        """One marker at most: that of a room in which its request was made. A room tool also reads its aside."""
        asked = set(_REQUEST.findall(prompt)[-1:]) - {""}
        if "You are summariser," in prompt:  # it is asked nothing of anyone's, and reads one room
            return prompt.replace(next(iter(_OF_A_ROOM.findall(prompt)), "\0"), "")
        for marker in (each.replace(_ASIDE, "") for each in _OF_A_ROOM.findall(prompt)):
            if asked & self.requests[marker]:
                aside = marker.replace("-END", f"{_ASIDE}-END") if TEXTS["room"]["cite"] in prompt else marker
                return prompt.replace(marker, "").replace(aside, "")
        return prompt

    def _mark_at_its_platform(self, address):
        """Where links and the room tools read it, on a platform that has more than our own records."""
        if address in PLACES and address not in self._marked:
            chat, plant = getattr(self._stack, address.platform), SERVICES[address.platform].plant
            self.links += filter(None, [plant(chat, PLACES[address], self.marker_of(address))])

    def _mark(self, address, cards):
        """In its history, and in what these bots have learnt there. Another is in a thread where nobody ever asks."""
        if address in self._marked:
            return
        self._marked.add(address)
        batch = self._stack.deployment.store.batch(now := self._stack.deployment.clock())
        batch.put_line(address, Line("someone", self.marker_of(address), stamp=batch.stamp("private")))
        aside = self.marker_of(address.replace(room=address.room + _ASIDE))
        batch.put_line(address.replace(thread="aside"), Line("someone", aside, stamp=batch.stamp("aside")))
        self._mark_what_is_derived(batch, address)
        for card in cards():
            batch.put_memory(Memory(card.id, "private", self.marker_of(address), address.room_key, at=now))
        batch.commit()

    def _mark_what_is_derived(self, batch, address):
        """A summary, and a file whose bytes are harmless but whose converted text has the marker."""
        deployment, marker = self._stack.deployment, self.marker_of(address)
        attachment = Attachment("private", "private.docx", size=1)
        file = storage.keep(deployment, File.of(attachment, address.conversation), [b"-"])
        text = storage.keep(deployment, file.derived("text", "private.docx.md", "text/markdown"), [marker.encode()])
        batch.put_rendition(file.id, Rendition("application/zip", text))
        batch.put_line(address, Line("someone", "", attachments=(attachment,), stamp=batch.stamp("file")))
        batch.put_summary(deployment.store.history.summary(address).replace(text=marker, through="0"))

    def _writer(self):
        return [card for card in self._stack.deployment.store.bots.cards() if card.name == "writer"]

    def _note_keys(self):
        """At the start and at the end, since tests replace some."""
        stack = self._stack
        secret_store, identity = stack.deployment.secret_store, stack.deployment.store.peers.identity()
        self.secrets |= {stack.secret("PLATFORM_KEY"), secret_store.host_keys().tickets}
        self.secrets |= {secret_store.decrypt_text(identity.sealed_key, "signing key")} if identity else set()


def _found(text, secrets):
    by_shape = (shape.findall(text) for shape in (_OF_A_ROOM, *_SHAPES))
    return {secret for secret in secrets if secret in text}.union(*by_shape)


def _texts_in(value):
    if isinstance(value, dict):
        return _texts_in([*value, *value.values()])
    return "\n".join(map(_texts_in, value)) if isinstance(value, list | tuple) else str(value)


def _text(path):
    return path.read_text(errors="replace")
