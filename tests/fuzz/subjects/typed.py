"""Fuzz targets for what people type."""

import re
from functools import partial

import msgspec
from hypothesis import strategies as st

from tests.fakes import samples
from tests.fuzz import (
    pieces,
    readers,
)
from tests.fuzz.mutating import spoilt_texts, texts, values
from tests.fuzz.subjects.target import MARKDOWN, Target, only_drops
from threadcrew.agents.knowledge.files import KeywordFile
from threadcrew.delivery.phrasebook import say
from threadcrew.domain.bots.bot import Contents
from threadcrew.domain.files.file import safe_name
from threadcrew.domain.messages import routing
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task import commands
from threadcrew.domain.text import search_index
from threadcrew.platforms import spans
from threadcrew.platforms.slack.blocks import BlockReader
from threadcrew.prompts.fences import fenced
from threadcrew_infra.commands.options import moment
from threadcrew_infra.problem import Problem

_LINKS = (
    "https://a.slack.com/archives/C012/p1700000000000100",
    "https://t.me/c/1234567890/12/345",
    "https://discord.com/channels/1/2/3",
)


def _is_still_heard(_, heard):
    """Whatever is wrong with a message's content, its own words arrive."""
    return "what is this" in heard.message.text and msgspec.json.encode(heard)


def _stays_text(name, markdown):
    parsed = spans.parse(markdown)
    return not any(span.marks or span.language is not None for span in parsed if name.strip())


def _indexed_and_searched(text):
    file = KeywordFile()
    file.add("digest", Contents({"a.md": text}))
    return file.best(text[:400], {"digest"}, 3)


TARGETS = {
    "leading names": Target(
        routing.leading_names,
        texts(pieces.NAMES).map("@".__add__),
        lambda text, split: text.strip().endswith(split[1]) and routing.leading_names(split[1]) == ((), split[1]),
    ),
    "command": Target(
        commands.parse_native,
        st.lists(st.sampled_from(pieces.COMMANDS), max_size=5).map("".join),
        lambda text, command: command.text in text and commands.parse_native(f" {text}\n") == command,
    ),
    "button": Target(
        commands.parse_button,
        spoilt_texts("yes:0a1b2c3d4e5f:abcdef"),
        lambda value, command: value == f"{command.verb}:{command.task}:{command.digest}",
        (ValueError,),
    ),
    "text from Slack": Target(
        lambda text: BlockReader().mrkdwn(text),
        texts(pieces.SLACK),
        lambda text, plain: text.count("\n") == plain.count("\n"),
    ),
    **{
        f"content from {platform}": Target(
            partial(readers.content, platform), values(list(kinds.values())), _is_still_heard
        )
        for platform, kinds in samples.CONTENT.items()
    },
    "message link": Target(
        readers.message_link,
        spoilt_texts(*_LINKS),
        lambda link, found: all(message.id.replace(".", "") in link for message in found),
    ),
    "moment": Target(
        moment, spoilt_texts("30m", "2026-12-01T09:30+02:00", "0001-01-01"), lambda _, at: at >= 0, (Problem,)
    ),
    "file name": Target(
        safe_name,
        texts(pieces.PATHS).map(lambda name: name * 5),
        lambda _, name: safe_name(name) == name and "/" not in name and 0 < len(name.encode()) <= 120,
    ),
    "name in a notice": Target(lambda name: say(phrase("sources.named", name=name), "en"), MARKDOWN, _stays_text),
    "text in a prompt": Target(
        partial(fenced, "quote"),
        texts(pieces.FENCES),
        lambda text, prompt: (
            prompt == f"<{(name := prompt[1 : prompt.index('>')])}>\n{text}\n</{name}>"
            and len(re.findall(rf"(?i)<\s*/\s*{name}\b", prompt)) == 1
        ),
    ),
    "index of knowledge": Target(
        _indexed_and_searched,
        texts(pieces.SHELL).map(lambda text: text * 40),
        lambda text, found: all(0 <= each.start < each.end <= len(text) and found[each] > 0 for each in found),
    ),
    "search of knowledge": Target(
        lambda text: (passages := list(search_index.passages(text)), search_index.Index(passages).best(text, 3)),
        texts(pieces.SHELL).map(lambda text: text * 40),
        lambda text, found: (
            max(map(len, found[0]), default=0) <= search_index.PASSAGE_CHARS
            and only_drops("".join(found[0]), "".join(text.split()))
        ),
    ),
}
