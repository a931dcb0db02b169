"""Compares the platforms' posts with the messages that were sent.

A repeat counts as unavoidable only on Telegram, and only after a copy that it took without our learning so.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

REPEATING = "telegram"
"""It takes no idempotency key, and a bot cannot read what it has posted."""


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
    other_posts: list = field(default_factory=list)
    """Those that answer no message, as they were seen."""

    @property
    def faults(self):
        return {name: getattr(self, name) for name in ("lost", "doubled", "misplaced", "out_of_order")}


def request(number):
    return f"message {number} of the soak"


def numbers_answered(text):
    """A burst has one answer for all of its messages."""
    return list(map(int, re.findall(r"message (\d+) ", text))) if text.startswith("concierge answers: ") else []


def tally(sent, posts):
    """`sent` has each message's conversation, by a number that rises in it. `posts` are in their platforms' order."""
    counts, last_copy, highest = Tally(), {}, defaultdict(int)
    for post in posts:
        numbers = numbers_answered(post.text)
        counts.other_posts += [] if numbers else [post]
        counts.misplaced += [number for number in numbers if sent.get(number) != post.conversation]
        for number in (number for number in numbers if sent.get(number) == post.conversation):
            if earlier := last_copy.get(number):
                is_excused = earlier.is_unconfirmed and post.conversation[0] == REPEATING
                (counts.unavoidable if is_excused else counts.doubled).append(number)
            if (
                number < highest[post.conversation]
                and highest[post.conversation] not in numbers[numbers.index(number) :]
            ):
                counts.out_of_order.append(number)
            last_copy[number], highest[post.conversation] = post, max(number, highest[post.conversation])
    counts.lost = sorted(sent.keys() - last_copy.keys())
    return counts
