"""The scene in which every request and every answer has a file.

A bot must see its request's file. An answer's file must be shared once, in its conversation, from the attempt that was
accepted, and without secrets. Where a file is only offered, Alice accepts some, and must get each of those or its link.
"""

import re
from collections import Counter

from tests.downloads import GET, links_in
from tests.fakes.chat import Sent
from tests.faults.bots import MARK, SECRET, answer
from tests.faults.people import Message
from tests.faults.scenes.scene import Scene


def shared_files(crew, chat):
    """The place and the bytes of each, whether it was uploaded, is behind a button, or was offered for consent."""
    values = [(post.place, post.buttons[GET]) for post in chat.posts if GET in post.buttons]
    values += (asked := [(card.place, _value_of(card)) for card in getattr(chat, "offers", ())])
    offered = [(place, _behind(crew, value)) for place, value in values]
    accepted = offered[len(offered) - len(asked) :]
    return [(place, content) for place, _, content in chat.files if (place, content) not in accepted] + offered


def _value_of(card):
    return card.fields["attachments"][0]["content"]["acceptContext"]["value"]


def _behind(crew, value):
    return crew.blobs.objects[value.partition(":")[2]]


class Files(Scene):
    """All that people send have one name, and all that bots make have one name and one size."""

    requests = ("@writer", ["writer"]), ("@writer", ["writer"]), ("@researcher @editor", ["researcher", "editor"])
    most_requests, has_files = 3, True
    platform_calls = ("post", "look", "download", "download", "upload", "upload", "upload", "hand_over")

    def set_up(self):
        self._accepted = []

    def attachments(self, mark):
        return [Sent("notes.txt", f"sent:{mark}:".encode())]

    def moves(self):
        return {self.schedule.spoil_a_platform_call: 3, self.schedule.wait_if_idle: 15, self._accept: 8}

    def reply(self, call, turn):
        if turn.bot != "report":
            made = f"made:{turn.bot}:{turn.mark}:{turn.attempt}:".ljust(40, "-") + f" {SECRET}"
            return f'{answer(turn)}\n<attach name="result.txt">\n{made}</attach>'
        return None

    def breaches(self, seen):
        shared = Counter()
        for place, content in shared_files(self.crew, self.chat):
            bot, mark, attempt = re.match(rf"made:(\w+):({MARK}):(\d+):", content.decode()).groups()
            shared[bot, mark] += 1
            if place != self.people.requests[mark].said.place:
                yield 5, f"{bot}'s file for {mark} is in another conversation"
            if int(attempt) not in [accepted for accepted, *_ in seen.answers.get((bot, mark), [])]:
                yield 4, f"{bot}'s file for {mark} is of an attempt whose answer was not taken"
            if SECRET in content.decode():
                yield 8, f"{bot}'s file for {mark} showed a secret"
        if shared.total() - len(shared) + seen.repeats > seen.doubts:
            yield 2, f"files were shared twice: {[step for step, n in shared.items() if n > 1]}"
        yield from self._of_the_accepted(seen)
        lacking = sorted({*seen.answers} - {*shared})
        yield from ((3, f"{bot}'s answer to {mark} lacks its file") for bot, mark in lacking if bot != "report")
        for turn in (turn for turn in seen.turns if turn.bot != "report"):
            if f"sent:{turn.mark}:" not in turn.seen:
                yield 3, f"{turn.bot} worked on {turn.mark} without its file"
            if turn.bot == "editor" and f"made:researcher:{turn.mark}:" not in turn.seen:
                yield 3, f"the editor worked on {turn.mark} without the researcher's file"

    @property
    def counts(self):
        return {"files shared": len(self.chat.files), "files accepted": len(self._accepted)}

    def _accept(self):
        if card := next((each for each in getattr(self.chat, "offers", ()) if each not in self._accepted), None):
            self._accepted.append(card)
            self.people.messages.append(Message(self.chat.answer_offer(card), "alice accepts a file"))

    def _of_the_accepted(self, seen):
        wanted = Counter(_behind(self.crew, _value_of(card)) for card in self._accepted)
        got = Counter(content for *_, content in self.chat.files if content in wanted)
        links = links_in([*(post.markup for post in seen.posts), *(text for _, text in self.chat.ephemeral_messages)])
        if got - wanted:
            yield 2, "an accepted file was handed over twice"
        if (wanted - got).total() > len(set(links)):
            yield 3, "an accepted file has come neither itself nor as a link"
