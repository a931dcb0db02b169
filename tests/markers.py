"""Guarantees 5 and 7 across all tests of a local stack: no secret, and no word of a private room, reaches an outlet."""

import base64
import json
import re
from collections import defaultdict

import msgspec

from tests.fakes import discord, oidc, slack, telegram
from threadcrew.domain.bots import Memory
from threadcrew.domain.messages import Address, Line
from threadcrew.domain.rooms import Entry, Member, Room
from threadcrew.store import keys
from threadcrew.store.archive import key_of
from threadcrew.wire.messages import Claimed

_BOB, _GROUP = str(telegram.PEOPLE["bob"]), str(telegram.GROUP)
ROOMS = {
    "SLACK-DIRECT": Address("slack", slack.TEAM, "D0PRIVATE"),
    "SLACK-CHANNEL": Address("slack", slack.TEAM, "C0PRIVATE", "1.000001"),
    "TELEGRAM-DIRECT": Address("telegram", _BOB, _BOB),
    "TELEGRAM-GROUP": Address("telegram", _GROUP, _GROUP),
    "DISCORD-CHANNEL": Address("discord", discord.GUILD, discord.PRIVATE),
    "WEB-GROUP": Address("web", "home", "private"),
    "WEB-OWN": Address("web", "home", "owner", "private"),
}

_SECRET_KEY = re.compile("token|secret|api_key")
# Secrets that are made while a stack runs, and that it keeps only sealed or as a hash.
_SHAPES = [
    re.compile(r"xox[be]-[\w-]{10,}"),  # what Slack grants
    re.compile(r"aW50ZXJhY3Rpb246\d+"),  # a Discord interaction's token
    re.compile(r"tcw_[\w-]{43}"),  # a sign-in or an API token
    re.compile(r"/#/(?:enter|join)/[0-9a-f]{48}"),
]
_CLAIMED = re.compile(rb'\{"task":"[^"]+","attempt":\d+,"sealed":"[\w+/=]+"\}')


def marker_of(room):
    return f"WORDS-OF-{room}"


def question_in(room):
    """A prompt with these words is that room's own, and so may have its marker."""
    return f"ASKED-IN-{room}"


def secrets_in(section):
    for key, value in section.items():
        if isinstance(value, dict):
            yield from secrets_in(value)
        elif _SECRET_KEY.search(key) and isinstance(value, str):
            yield value


class Watch:
    def __init__(self, stack):
        self._stack = stack
        self.markers = {*map(marker_of, ROOMS), slack.CLIENT["client_secret"], oidc.CLIENT_SECRET}
        self.outlets = defaultdict(list)
        """All that has reached each."""

    def plant(self):
        """Each room's history, and what each bot has learnt there."""
        store, now = self._stack.deployment.store, self._stack.deployment.clock()
        self._note_keys()
        if store.rooms.get(web_room := ROOMS["WEB-GROUP"].room):
            return
        batch, cards = store.batch(now), store.cards()
        said = Entry("person", "owner", marker_of("WEB-GROUP"), id=1, at=now)
        batch.put_room(Room(web_room, "group", {"owner": Member("admin")}, "Private", last=1), said)
        for room, address in ROOMS.items():
            batch.put_line(address, Line("someone", marker_of(room), stamp=batch.stamp("private")))
            # Tests talk in the other threads of the owner's room, and all of those read the room's memory.
            for card in cards if room != "WEB-OWN" else ():
                batch.put_memory(Memory(card.id, "private", marker_of(room), address.room_key, at=now))
            batch.commit()
            batch = store.batch(now)

    def collect(self):
        """While the stack still runs."""
        stack = self._stack
        self._note_keys()
        self.outlets["the log"] += [*stack.log_lines(), *map(_text, (stack.folder / ".threadcrew").rglob("*.log"))]
        planted = keys.entry(ROOMS["WEB-GROUP"].room, 1)
        self.outlets["a web room or mirror"] += [
            item["body"]["S"]
            for item in stack.owner.archive().items()
            if (key := key_of(item)).partition.startswith(keys.entry("", 0).partition) and key != planted
        ]

    def collect_host(self, private_keys, heard, *texts):
        """A host's work is sealed on its way, so it is opened here."""
        self.markers |= {base64.b64encode(key).decode() for key in (private_keys.signing, private_keys.sealing)}
        work = [private_keys.unseal(msgspec.json.decode(each, type=Claimed)) for each in _CLAIMED.findall(heard)]
        self.outlets["a host"] += [repr(heard), *map(repr, work), *texts]

    def leaks(self):
        stack = self._stack
        posts = [
            repr(each)
            for chat in (stack.slack, stack.telegram, stack.discord)
            for each in (*chat.posts, *chat.whispers, *chat.files, chat.rooms)
        ]
        prompts = [_without_its_own(json.dumps(request.fields)) for request in stack.models.requests]
        outlets = self.outlets | {"a prompt": prompts, "a post": [*posts, repr(stack.telegram.drafts)]}
        markers = {*self.markers, *secrets_in(stack.config)}
        return sorted(
            (outlet, found) for outlet, pieces in outlets.items() for found in _found("\n".join(pieces), markers)
        )

    def _note_keys(self):
        """At the start and at the end, since tests replace some."""
        stack = self._stack
        vault, identity = stack.deployment.vault, stack.deployment.store.peers.identity()
        platform_key = stack.aws["secretsmanager"].get_secret_value(SecretId=stack.resources["PlatformKey"])
        self.markers |= {platform_key["SecretString"], vault.host_keys().tickets}
        self.markers |= {vault.unseal_text(identity.sealed_key, "signing key")} if identity else set()


def _found(text, markers):
    return {marker for marker in markers if marker in text}.union(*(shape.findall(text) for shape in _SHAPES))


def _without_its_own(prompt):
    own = next((room for room in ROOMS if f"{question_in(room)}\\n</request>" in prompt), None)
    return prompt.replace(marker_of(own), "") if own else prompt


def _text(path):
    return path.read_text(errors="replace")
