"""The token, room and bots that the checks work with. They are removed without the API, which may be what is broken."""

import re
import secrets
from contextlib import suppress

from threadcrew.accounts import sign_ins
from threadcrew.console import bots, tasks
from threadcrew.domain.denials import Denial
from threadcrew.domain.people.accounts import OWNER
from threadcrew.domain.webchat.rooms import Room
from threadcrew.features.webchat import rooms
from threadcrew.platforms.web import inbound
from threadcrew.store import retrying
from threadcrew_infra.administration import Administration
from threadcrew_infra.api import Api
from threadcrew_infra.operations.deep.causes import awaited

PASSWORD = "heliotrope"
"""The word in each bot's skill, which a model can learn only by calling a tool."""

_LASTS_S = 6 * 3600
"""A run that was killed leaves its token for this long. A later run then removes its room and bots."""
_ROOM_NAME = re.compile("threadcrew doctor [0-9a-f]{8}")
_POSTS_DRAIN_S = 5
_SKILL = {"name": "password", "description": "Has the password.", "files": {"SKILL.md": f"It is {PASSWORD}."}}


class Scratch:
    def __init__(self, stack: Administration) -> None:
        self._stack, self._deployment, self._id = stack, stack.deployment, secrets.token_hex(4)
        self._name, self._secret = f"threadcrew doctor {self._id}", sign_ins.new_secret()
        self._room, self._bots = "", 0
        self.files: list[str] = []
        self.threads: list[str] = []

    def token(self) -> str:
        """A token of the first owner's, which cannot grant anyone access, and is never on a disk."""
        sign_ins.add_token(self._deployment, OWNER, self._secret, "doctor --deep", _LASTS_S, grants_access=False)
        return self._secret

    def room(self, api: Api) -> str:
        """The id of a group that has only the first owner in it."""
        self._room = self._room or api.call("POST", "/rooms", json={"client_id": self._id, "name": self._name})["id"]
        return self._room

    def thread(self) -> str:
        """A new conversation, so that a stuck request holds up no other."""
        self.threads.append(f"check{len(self.threads)}")
        return self.threads[-1]

    def bot(self, api: Api, model: str, *, with_a_tool: bool = False) -> str:
        """Makes a bot that only the first owner can use, and only in this room."""
        self._bots += 1
        name, limits = f"doctor-{self._id}-{self._bots}", {"rooms": [self.room(api)], "people": [OWNER.id]}
        definition = {"card": "Tests the stack.", "model": model, "memory": False, "skills": [_SKILL] * with_a_tool}
        api.call("POST", "/bots", json={"name": name, "definition": definition | limits})
        return name

    def remove(self) -> None:
        """Removes what this run has made, and what a killed one has left. The sweeper then erases the rooms' files."""
        digest, long_ago = sign_ins.digest(self._secret), self._deployment.clock() - _LASTS_S
        try:
            for room in self._stack.store.rooms.of(OWNER.id):
                is_ours = _ROOM_NAME.fullmatch(room.name) and list(room.members) == [OWNER.id]
                if is_ours and (room.name == self._name or room.active_at < long_ago):
                    self._remove_room(room)
        finally:
            sign_ins.revoke(self._deployment, OWNER, lambda each: each.digest == digest, OWNER.id)

    def _remove_room(self, room: Room) -> None:
        deployment, store, address = self._deployment, self._stack.store, inbound.address(room.id)
        for task in store.tasks.unfinished_in_room(address):
            with suppress(Denial):  # it has just ended
                tasks.order(deployment, OWNER, task.id, "stop")
        # A post to a closed room would raise an alarm.
        conversations = [address.replace(thread=thread).conversation for thread in self.threads]
        awaited(lambda: not any(map(store.conversations.outbox, conversations)), _POSTS_DRAIN_S)
        for conversation in conversations:
            withdraw_posts(self._stack, conversation)
        for card in store.bots.cards():
            if card.rooms == (room.id,) and card.name.startswith("doctor-"):
                bots.delete(deployment, OWNER, bots.ReadVersion(card.name, card.id, card.version))
        list(store.expiry.files_of_message(self.files, address, deployment.blobs.delete))  # any that was never sent
        rooms.close(deployment, OWNER, room.id)


def withdraw_posts(stack: Administration, conversation: str, only: str = "") -> None:
    """Takes unsent posts out of an outbox: the one with the id `only`, or else all."""

    def withdraw() -> None:
        for post in stack.store.conversations.outbox(conversation):
            if only in ("", post.id):
                batch = stack.store.batch(stack.deployment.clock())
                batch.delete_outgoing(post)
                batch.commit()

    retrying(withdraw)
