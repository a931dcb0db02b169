"""The scene of another deployment's bot, which is called through a hub."""

import re
from collections import Counter
from unittest.mock import patch

from tests.behaviour.cast import id_of
from tests.behaviour.features.federation.calls.parties import is_given, served
from tests.fakes.chat import Sent
from tests.faults.bots import answer
from tests.faults.chaos import Invocation
from tests.faults.scenes.files import shared_files
from tests.faults.scenes.scene import Scene
from threadcrew.accounts import members
from threadcrew.domain.federation.call_files import RESULT_LASTS_S
from threadcrew.domain.federation.call_messages import CallGrant
from threadcrew.features.federation import membership, transport
from threadcrew.files import storage

CHANGED, TOLD = "spoilt:", "did not arrive from another deployment"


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
    """Outside the web chat, each request has a file, and the researcher and the translator answer with one."""

    requests = (
        ("@translator.globex compare earlier.txt", ["translator"]),
        ("@translator.globex @editor", ["translator", "editor"]),
        ("@researcher @translator.globex", ["researcher", "translator"]),
        ("@writer", ["writer"]),
    )
    has_files = True

    def set_up(self):
        self.federate(bots={"translator": {"outside": {"discoverable": True, "callable": True, "peers": ["*"]}}})
        self.network.wait(60)
        members.appoint(self.crew.deployment, members.OWNER, "alice", owner=True)  # of the web chat alone
        if self.people.where:  # nobody else can write in her direct chat
            self.crew.configure(**{self.chat.name: self.chat.config | {"owners": [id_of(self.chat, "alice")]}})
        owner = {"author": "olivia"} if "bob" in self.people.names else self.people.where
        self.crew.tell(self.chat, "bots add translator.globex", **owner)
        self.schedule.enter_context(patch.object(transport, "download", self._download))
        self.has_files, self.wrongly_given = self.chat.name != "web", set()

    def moves(self):
        return super().moves() | {
            self._answer_about_files: 20,
            self._try_wrong_grants: 5,
            self.schedule.wait_if_idle: 15,
        }

    def attachments(self, mark):
        name = self.chance.choice(["earlier.txt", "notes.txt"])
        return [Sent(name, f"sent:{mark}:".encode())] if self.has_files else []

    def reply(self, call, turn):
        if self.has_files and turn.bot in ("researcher", "translator"):
            return f'{answer(turn)}\n<attach name="{turn.mark}.{turn.bot}">\nmade:{turn.bot}:{turn.mark}:</attach>'
        return None

    @property
    def counts(self):
        return {"files fetched from a peer": len(self.network.stops)}

    def breaches(self, seen):
        if self.has_files:
            self._try_wrong_grants()
            yield from self._in_prompts(seen)
            yield from self._in_posts(seen)
            yield from ((5, breach) for breach in (*sorted(self.wrongly_given), *self._lasting_grants()))

    def _in_prompts(self, seen):
        for turn in seen.turns:
            needed = {"translator": f"sent:{turn.mark}:", "editor": f"made:translator:{turn.mark}:"}.get(turn.bot, "")
            is_told = TOLD in turn.seen or (seen.pressed("Go on without", turn.mark) and "cannot read it" in turn.seen)
            if CHANGED in turn.seen or not (needed in turn.seen or is_told):
                yield 9, f"{turn.bot} worked on {turn.mark} without its file, and was not told"
            has_made_file = turn.bot == "translator" and f"made:researcher:{turn.mark}:" in turn.seen
            if has_made_file and not seen.pressed("Send", turn.mark):
                yield 6, f"the researcher's file for {turn.mark} left without its author's yes"

    def _in_posts(self, seen):
        shared = Counter(content.decode().strip() for _, content in shared_files(self.crew, self.chat))
        if shared.total() - len(shared) + seen.repeats > seen.doubts:
            yield 2, f"files were shared twice: {[content for content, n in shared.items() if n > 1]}"
        for bot, mark in (each for each in seen.answers if each[0] == "translator"):
            told = " ".join(post.text for post in seen.posts if f"answer:{bot}:{mark}:" in post.text)
            if f"made:{bot}:{mark}:" not in shared and f"Not received: {mark}" not in told:
                yield 9, f"the answer to {mark} lacks its file without a word"
            turns = [turn for turn in seen.turns if (turn.bot, turn.mark) == (bot, mark)]
            if not any(f"sent:{mark}:" in turn.seen for turn in turns) and not re.search("Not received|was kept", told):
                yield 9, f"the room was not told that the file of {mark} did not cross"

    def _download(self, *request):
        content = b"".join(self.network.download(*request))
        if self.chance.random() < 0.2:  # also in the calm, when most results come
            self.chaos.note("file changed or cut off on the way")
            if self.chance.random() < 0.5:
                raise ConnectionError
            content = CHANGED.encode() + content[len(CHANGED) :]
        yield content

    def _answer_about_files(self):
        self.people.press_shown("Send", "Go on without")

    def _try_wrong_grants(self):
        """The hub asks for an open call's files, and globex for the task's other files."""
        for task in (task for task in self.crew.store.tasks.unfinished() if task.call):
            for file in storage.for_step(self.crew.store, task):
                asker = "hub" if file.id in task.call.files else "globex"
                if is_given(self.network, asker, "acme", CallGrant(task.call.key, file.id)):
                    self.wrongly_given.add(f"{asker} was given {file.name}, which no grant names for it")

    def _lasting_grants(self):
        """Asks for the results' files once their time is up, and again after globex has forgotten acme."""
        globex, clock = self.network.crews["globex"], self.network.clock
        endings = (globex.store.peers.call_ending(task.id) for task in served(globex))
        grants = [CallGrant(each.key, file.id, True) for each in endings for file in getattr(each, "files", ())]
        clock.now += RESULT_LASTS_S
        if any(is_given(self.network, "acme", "globex", grant) for grant in grants):
            yield "a result's file was given out after its time"
        clock.now -= RESULT_LASTS_S - 1
        membership.remove(globex.deployment, "acme", forget=True)
        if any(is_given(self.network, "acme", "globex", grant) for grant in grants):
            yield "a result's file was given to a peer that was forgotten"
