"""Removes what a model wrote for itself or for a program, and not for people."""

import re
from collections.abc import Callable
from functools import cache

_PRIVATE = "think|thinking|thought|reasoning|scratchpad|tool_call|tool_calls|tool_response|function_calls"
_FENCE = r"`{3,}+|~{3,}+"
_CODE = (
    rf"^(?P<margin>[ \t>]*+)(?P<bullet>(?:[-*+]|\d{{1,9}}[.)])[ \t]++)?(?P<fence>{_FENCE})(?=[^`\n]*+\n)"
    r"|``[^\n]{1,500}?``|`[^`\n]++`"
)
_FILE = r'^<attach[ ]name="(?s:(?!^<attach[ ]).)*?</attach>'
_FLAGS = re.IGNORECASE | re.MULTILINE

_MARK = re.compile(
    rf"""(?P<code>{_CODE}|{_FILE})
    | <(?P<opens>{_PRIVATE})(?:\s[^<>]{{0,200}})?>
    | (?P<channel><\|channel\|>(?:analysis|commentary))
    | (?P<closes></(?:{_PRIVATE})>)
    | </?final> | <\|start\|>assistant | <\|channel\|>final | <[|｜][\w▁]{{1,40}}[|｜]>""",
    _FLAGS | re.VERBOSE,
)
_ANSWER_BEGINS = re.compile(r"<final>|<\|channel\|>final", _FLAGS)
_CHANNEL_ENDS = re.compile(r"<\|(?:end|call)\|>")
_SILENCE = re.compile(r"NO_REPLY|HEARTBEAT_OK")
_CODE_ONLY = re.compile(_CODE, _FLAGS)
_CLOSING_FENCE = re.compile(rf"^[ \t>]*+({_FENCE})", _FLAGS)
_STARTS_AFRESH = re.compile(r"(?:\A\s*|\n[ ]{0,3}|[.!?。！？>][ ]*)\Z")
_SENTENCE_GOES_ON = re.compile(r"""[.,;:)"'”’」）。，、；\u4e00-\u9fff]| [a-z\u4e00-\u9fff]""")
_LONGEST_MENTION = 60


def strip_protocol(text: str) -> str:
    """Tags in code or a file stay, as do those that a sentence is about: "between <think> and </think> tags"."""
    kept: list[str] = []
    position, end_of = 0, _ends_in(text)
    unclosed: set[str] = set()
    while mark := _MARK.search(text, position):
        kept.append(text[position : mark.start()])
        position = end_of(mark)
        if mark["code"] or (mark["closes"] and _closes_in_a_sentence(mark)):
            kept.append(text[mark.start() : position])
        elif mark["closes"]:
            kept.clear()  # some chat templates open the tag themselves, so the reply starts inside the reasoning
        elif mark["channel"]:
            position = _skip(text, position, _CHANNEL_ENDS.search(text, position))
        elif tag := (mark["opens"] or "").lower():
            end = None if tag in unclosed else re.compile(f"</{tag}>", _FLAGS).search(text, position)
            unclosed |= set() if end else {tag}
            is_brief = end is None or (end.start() - position <= _LONGEST_MENTION and _closes_in_a_sentence(end))
            if _is_in_a_sentence(mark) and is_brief:
                kept.append(mark[0])
            else:
                position = _skip(text, position, end)
    visible = ("".join(kept) + text[position:]).strip()
    return "" if _SILENCE.fullmatch(visible) else visible


def before_open_protocol(text: str) -> str:
    """Of a text that is still coming. Until a tag is closed, nobody can tell whether a sentence is only about it."""
    position, end_of = 0, _ends_in(text)
    while mark := _MARK.search(text, position):
        position = end_of(mark)
        if mark["opens"] or mark["channel"]:
            closing = re.compile(f"</{mark['opens']}>", _FLAGS) if mark["opens"] else _CHANNEL_ENDS
            if (end := closing.search(text, position)) is None:
                return text[: mark.start()]
            position = end.end()
    return text


def outside_code(text: str, edit: Callable[[str], str]) -> str:
    pieces, position, end_of = [], 0, _ends_in(text)
    while code := _CODE_ONLY.search(text, position):
        pieces.append(edit(text[position : code.start()]))
        position = end_of(code)
        pieces.append(text[code.start() : position])
    return "".join(pieces) + edit(text[position:])


def _ends_in(text: str) -> Callable[[re.Match[str]], int]:
    """Where a mark ends, which for a fence that is closed is where its block does."""
    last = {line[1]: line.start() for line in _CLOSING_FENCE.finditer(text)}

    @cache  # or each of many unclosed fences would read to the end
    def last_closed_at(fence: str) -> int:
        return max((at for closing, at in last.items() if closing.startswith(fence)), default=0)

    def end_of(mark: re.Match[str]) -> int:
        if not (fence := mark["fence"]) or last_closed_at(fence) < mark.end():
            return mark.end()
        end = _block_ends(mark).search(text, mark.end())
        return end.end() if end and end["fence"] else mark.end()

    return end_of


def _block_ends(opening: re.Match[str]) -> re.Pattern[str]:
    """At its closing fence, or unclosed at the first line that is outside its quote or list item."""
    margin, fence = opening["margin"], opening["fence"]
    indent = len(margin.rpartition("> ")[2].strip(">") + opening["bullet"]) if opening["bullet"] else 0
    inside = rf"(?:[ \t]*+>){{{margin.count('>')}}}(?:[ ]{{{indent}}}|[ ]*+\t|[ \t\r]*+$)"
    return re.compile(rf"^(?:(?!{inside})|[ \t>]*+(?P<fence>{fence[0]}{{{len(fence)},}}+))", _FLAGS)


def _skip(text: str, position: int, end: re.Match[str] | None) -> int:
    """Where people's text resumes. Reasoning that was never closed runs up to the final answer, if there is one."""
    end = end or _ANSWER_BEGINS.search(text, position)
    return end.end() if end else len(text)


def _is_in_a_sentence(tag: re.Match[str]) -> bool:
    return not _STARTS_AFRESH.search(tag.string, max(tag.start() - 20, 0), tag.start())


def _closes_in_a_sentence(tag: re.Match[str]) -> bool:
    """Reasoning that ends without a full stop is still followed by a new line or a new sentence."""
    is_apart = not tag.string[tag.start() - 1 : tag.start()].encode().isalnum()
    return is_apart and _is_in_a_sentence(tag) and bool(_SENTENCE_GOES_ON.match(tag.string, tag.end()))
