"""Parses `redo 2`, which may name a task and go on with new instructions."""

import re
from typing import NamedTuple

from threadcrew.domain.messages.message import Message
from threadcrew.domain.messages.routing import leading_names
from threadcrew.domain.settings import CONCIERGE

_ID = r"`?(?P<{}>[0-9][0-9a-z]{{11}})(?![0-9a-z])`?"
_CHINESE_DIGITS = "一二三四五六七八九"
_NUMBER = rf"\d{{1,3}}|[{_CHINESE_DIGITS}]?十[{_CHINESE_DIGITS}]?|[{_CHINESE_DIGITS}]"
_STEP = (
    rf"第\s*(?P<ordinal>{_NUMBER})\s*步|步骤\s*(?P<numbered>{_NUMBER})"
    r"|(?:step\s*)?#?(?P<digits>\d{1,3})(?=$|[\s，。：！]|[,.:!](?!\d))"
)
_REDO = (
    rf"(?:redo\s+|重做\s*)(?:(?:task\s+|任务\s*)?{_ID.format('before')}[\s,，的]*)?(?:{_STEP})"
    rf"(?:\s+(?:of\s+)?(?:task\s+)?{_ID.format('after')})?(?P<pause>[\s,，.。:：!！]*)(?P<words>.*)"
)


class RedoWords(NamedTuple):
    step: int
    task: str | None
    instructions: str
    is_certain: bool
    """False for words such as "redo 2 slides", which are an ordinary request where no crew has worked."""


def parse(message: Message) -> RedoWords | None:
    names, rest = leading_names(message.text, message.bots)
    if names not in ((), (CONCIERGE,)) or not (found := re.fullmatch(_REDO, rest, re.IGNORECASE | re.DOTALL)):
        return None
    task, in_chinese = found["before"] or found["after"], found["ordinal"] or found["numbered"]
    is_certain = bool(task or not found["words"] or re.search("[:：]", found["pause"]))
    return RedoWords(_number(in_chinese or found["digits"]), task and task.lower(), found["words"].strip(), is_certain)


def _number(written: str) -> int:
    if written.isdecimal():
        return int(written)
    tens, ten, ones = written.rpartition("十")
    return (10 * _digit(tens or "一") if ten else 0) + (_digit(ones) if ones else 0)


def _digit(chinese: str) -> int:
    return _CHINESE_DIGITS.index(chinese) + 1
