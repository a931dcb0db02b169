"""The scene in which every request and every answer has a file.

A bot must see its request's file. An answer's file must be shared once, in its conversation, from the attempt that was
accepted, and without secrets.
"""

import re
from collections import Counter

from tests.downloads import GET
from tests.fakes.chat import Sent
from tests.faults.bots import MARK, SECRET, answer
from tests.faults.scenes.scene import Scene


def shared_files(crew, chat):
    """The place and the bytes of each, whether it was uploaded or is behind a button."""
    offers = [(post.place, post.buttons[GET].partition(":")[2]) for post in chat.posts if GET in post.buttons]
    offered = [(place, crew.blobs.objects[file_id]) for place, file_id in offers]
    return [(place, content) for place, _, content in chat.files] + offered


class Files(Scene):
    """All that people send have one name, and all that bots make have one name and one size."""

    requests = ("@writer", ["writer"]), ("@writer", ["writer"]), ("@researcher @editor", ["researcher", "editor"])
    most_requests = 3
    platform_calls = ("post", "look", "download", "download", "upload", "upload", "upload")

    def attachments(self, mark):
        return [Sent("notes.txt", f"sent:{mark}:".encode())]

    def moves(self):
        return {self.schedule.spoil_a_platform_call: 3, self.schedule.wait_if_idle: 15}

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
        lacking = sorted({*seen.answers} - {*shared})
        yield from ((3, f"{bot}'s answer to {mark} lacks its file") for bot, mark in lacking if bot != "report")
        for turn in (turn for turn in seen.turns if turn.bot != "report"):
            if f"sent:{turn.mark}:" not in turn.seen:
                yield 3, f"{turn.bot} worked on {turn.mark} without its file"
            if turn.bot == "editor" and f"made:researcher:{turn.mark}:" not in turn.seen:
                yield 3, f"the editor worked on {turn.mark} without the researcher's file"

    @property
    def counts(self):
        return {"files shared": len(self.chat.files)}
