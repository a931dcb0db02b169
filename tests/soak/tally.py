"""Compares the platforms' posts with the messages that were sent.

A repeat counts as unavoidable only on a platform that repeats lost posts, and only after a copy that it took without
our learning so. That copy is the same answer, or the part of it that had been streamed.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.fakes.platforms import REPEATING

_ANSWER, _HINT = "concierge answers: ", "\nand the hint: "


class Seen(NamedTuple):
    """A post of ours."""

    conversation: tuple
    """A platform's name, and a place on it."""
    text: str
    is_unconfirmed: bool = False
    """The platform took it, and its sender never learnt that."""


@dataclass
class Tally:
    """Each list has the numbers of messages."""

    lost: list = field(default_factory=list)
    doubled: list = field(default_factory=list)
    misplaced: list = field(default_factory=list)
    out_of_order: list = field(default_factory=list)
    unavoidable: list = field(default_factory=list)
    hinted: list = field(default_factory=list)
    """Those that a running task took as hints."""
    other_posts: list = field(default_factory=list)
    """Those that answer no message, as they were seen."""

    @property
    def faults(self):
        return {name: getattr(self, name) for name in ("lost", "doubled", "misplaced", "out_of_order")}


def request(number):
    return f"message {number} of the soak"


def enclosure(number):
    return f"The file of number {number}."


def without_unread(text, with_files, prompt):
    """Takes out of an answer each message whose file the model was not shown, so that it counts as lost."""
    for number in with_files.intersection(numbers_answered(text)):
        text = text if enclosure(number) in prompt else text.replace(request(number), f"no file for {number}")
    return text


def answer(words, *hints):
    """The model's answer repeats the request and each hint, so that a post shows all that its task has taken."""
    return _ANSWER + _HINT.join((words, *hints))


def parts_answered(text):
    """The numbers of the request's messages, and then those of each hint. A burst has several."""
    parts = text.split(_HINT) if text.startswith(_ANSWER) else []
    return [list(map(int, re.findall(r"message (\d+) ", part))) for part in parts]


def numbers_answered(text):
    return [number for part in parts_answered(text) for number in part]


def tally(sent, posts):
    """`sent` has each message's conversation, by a number that rises in it. `posts` are in their platforms' order."""
    counts, last_copy, highest = Tally(), {}, defaultdict(int)
    for post in posts:
        numbers = numbers_answered(post.text)
        counts.other_posts += [] if numbers else [post]
        counts.misplaced += [number for number in numbers if sent.get(number) != post.conversation]
        counts.hinted += [n for hint in parts_answered(post.text)[1:] for n in hint if n not in last_copy]
        for number in (number for number in numbers if sent.get(number) == post.conversation):
            if earlier := last_copy.get(number):
                is_excused = earlier.is_unconfirmed and post.conversation[0] in REPEATING
                is_excused = is_excused and post.text.startswith(earlier.text) and numbers.count(number) == 1
                (counts.unavoidable if is_excused else counts.doubled).append(number)
            if (
                number < highest[post.conversation]
                and highest[post.conversation] not in numbers[numbers.index(number) :]
            ):
                counts.out_of_order.append(number)
            last_copy[number], highest[post.conversation] = post, max(number, highest[post.conversation])
    counts.lost = sorted(sent.keys() - last_copy.keys())
    return counts
