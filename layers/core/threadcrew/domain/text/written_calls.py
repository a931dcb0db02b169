"""Finds the tool calls that a model has written into its text, and tells them from examples by their place."""

import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

import msgspec

from threadcrew.domain.task.transcripts import ToolCall
from threadcrew.domain.text.call_syntax import UNREADABLE, Cursor, Schema, WrittenCall, json_calls, python_calls
from threadcrew.domain.text.literal_text import find_in_prose
from threadcrew.domain.text.model_families import BLOCKS, CALL_FORMS, HEADER, REASONING_TAG, TOKEN, CallForm, any_of
from threadcrew.domain.text.reasoning import MOST_MESSAGES, without_reasoning


class WrittenCalls(NamedTuple):
    text: str
    """The text that is left for people."""
    calls: tuple[ToolCall, ...] = ()
    """The calls found. One in a model family's own markup may name a tool that was not offered."""
    is_broken: bool = False
    """Whether a call is unreadable, or may be an example. `calls` is then empty, and the model must be asked again."""


class _Place(Enum):
    """Where markup stands, judged by the text before it."""

    APART = auto()
    """The call begins a line or a sentence, where templates put it."""
    GLUED = auto()
    """Straight after a word."""
    INTRODUCED = auto()
    """The call follows a colon, which may be "Let me look:" or "For example:"."""
    QUOTED = auto()
    """The call is inside a sentence, quotation marks, a quote, a list item or an indented block."""


class _Markup(NamedTuple):
    start: int
    end: int
    calls: tuple[ToolCall, ...] | None
    """The calls in the markup: empty for special tokens, and None for calls that must not be run."""


def _opening(form: CallForm) -> str:
    return rf"(?:{form.section[0]}\s*+)?{form.opens}" if form.section else form.opens


_CALL = any_of(map(_opening, CALL_FORMS))
_NEXT_MESSAGE = any_of([HEADER, *(block.opens for block in BLOCKS)])
_CALL_TAG = "(?:tool_calls?|function_calls)"
_UNKNOWN_CALL = rf"\A<{_CALL_TAG}(?: [^<>]{{0,200}})?>(?![ \t])"
_TOKENS = rf"{TOKEN}(?:\s*+(?!{_CALL}|{_NEXT_MESSAGE}){TOKEN})*+"
_MARK = re.compile(f"(?P<call>{_CALL}|{_UNKNOWN_CALL})|{_TOKENS}")
_ONLY_TOKENS = re.compile(rf"(?:\s*+{TOKEN})*+\s*+")
_FIRST_WORDS = filter(None, (form.first_word or (form.section and form.section[0]) for form in CALL_FORMS))
_MAY_BE_MARKUP = re.compile(any_of([_CALL, _UNKNOWN_CALL, TOKEN, REASONING_TAG, *_FIRST_WORDS]))
_SENTENCE_GOES_ON = re.compile(r"""[.,;:)"'”’」）。，、；]|[ \t]++[a-z\u4e00-\u9fff]""")
_LINE_ENDS = re.compile(r"[ \t\r]*+(?:[\n<]|\Z)")
_QUOTING_MARGIN = re.compile(r"[ ]{4}|[ ]*+(?:[\t>]|(?:[-*+]|\d{1,9}[.)])[ \t]++\Z)")
_LOOKED_BACK = 200

_ONLY_CODE = re.compile(r"```(?:json|tool_call)?[ \t]*+\n(.*)```", re.DOTALL)
_JSON_CALL = re.compile(r'"name"\s*+:\s*+"([^"]{1,128})"')
_JSON_ARGUMENTS = re.compile(r'"(?:arguments|parameters)"\s*+:')
_BEGINS_AS_JSON_CALL = re.compile(rf'\[?\s*+\{{(?:[^{{}}]{{0,100}}\{{)?\s*+{_JSON_CALL.pattern}\s*+,\s*+"(?:argu|para)')
_PYTHON_CALL = re.compile(r"\[?\s*+(\w{1,128})\(")
_MAY_BE_A_BARE_CALL = re.compile(
    rf"(?:```(?:json|tool_call)?\s*+(?!.*?\n```\s++\S))?(?:\[?\s*+(?:\{{|\Z)|{_PYTHON_CALL.pattern})", re.DOTALL
)


def written_calls(text: str, offered: Mapping[str, Schema]) -> WrittenCalls:
    """Separates a reply's tool calls from its text, and drops special tokens and any reasoning that follows markup.

    `offered` has each tool's JSON schema. Calls count only if they end the reply, as every chat template requires.
    """
    messages: list[str] = []
    calls: list[ToolCall] = []
    is_broken, rest = False, _from_its_words(text)
    for _ in range(MOST_MESSAGES):
        if not (markup := _first_markup(rest, offered, is_first=not messages)):
            break
        words, after = rest[: markup.start].rstrip(), rest[markup.end :]
        rest = _from_its_words(after)
        # Reasoning that is opened after words for people and never closed may be an example, and hide more of them.
        may_hide_words = words and not markup.calls and not rest and without_reasoning(f"{after}.", False) == ""
        is_broken |= markup.calls is None or bool(calls and words) or bool(may_hide_words)
        messages += filter(None, [words])
        calls += markup.calls or ()
    left = "\n\n".join(filter(None, [*messages, rest]))
    if is_broken or (calls and rest):
        return WrittenCalls(left, is_broken=True)
    return WrittenCalls(left, tuple(calls)) if calls else _bare_calls(left, offered)


def before_markup(text: str) -> str:
    """The part of a streaming reply that comes before anything that may turn out to be markup."""
    if _MAY_BE_A_BARE_CALL.match(text):
        return ""
    mark = next(find_in_prose(_MAY_BE_MARKUP, text), None)
    return text[: mark.start()] if mark else text


def _from_its_words(text: str) -> str:
    words = without_reasoning(text, False)
    return words and words + text[len(text.rstrip()) :]


def _first_markup(text: str, offered: Mapping[str, Schema], *, is_first: bool) -> _Markup | None:
    """Finds the first calls or special tokens. An example ends the search, since more examples may follow it."""
    for mark in find_in_prose(_MARK, text):
        if mark["call"]:
            return _calls_at(text, mark.start(), offered, begins_reply=is_first and mark.start() == 0)
        place = _place(text, mark.start())
        if (place is _Place.APART and not _SENTENCE_GOES_ON.match(text, mark.end())) or (
            place is _Place.GLUED and _LINE_ENDS.match(text, mark.end())
        ):
            return _Markup(mark.start(), mark.end(), ())
    return None


def _calls_at(text: str, start: int, offered: Mapping[str, Schema], *, begins_reply: bool) -> _Markup | None:
    """Reads the calls at `start`, or returns None if they are only an example."""
    place = _place(text, start)
    if place is _Place.QUOTED or _QUOTING_MARGIN.match(text[:start].rpartition("\n")[2]):
        return None
    form, cursor = _form_at(Cursor(text, start)), Cursor(text, start)
    calls = _read_calls(cursor, offered)
    named = [call.tool for call in calls] if calls else re.findall(r"[\w-]++", text[start : cursor.position])
    names_a_tool = not offered.keys().isdisjoint(named)
    ends_reply = _ONLY_TOKENS.fullmatch(text[cursor.position :])
    if _SENTENCE_GOES_ON.match(text, cursor.position) or (form and form.is_code and not names_a_tool):
        return None
    if place is not _Place.APART:
        return _Markup(start, cursor.position, None) if ends_reply and names_a_tool else None
    return _Markup(start, cursor.position, calls) if calls or begins_reply or ends_reply or names_a_tool else None


def _place(text: str, start: int) -> _Place:
    before = text[max(start - _LOOKED_BACK, 0) : start]
    words = before.rstrip()
    gap = before[len(words) :]
    if not words or (words[-1] in ".!?…。！？" and not words.endswith(("e.g.", "i.e."))):
        return _Place.APART
    if words.rstrip("*_").endswith((":", "：", "e.g.", "i.e.")):
        return _Place.INTRODUCED if "\n" in gap or not gap else _Place.QUOTED
    if "\n" in gap:
        return _Place.APART
    return _Place.QUOTED if gap or words[-1] in "\"'“‘「『(（[\\" else _Place.GLUED


def _form_at(cursor: Cursor) -> CallForm | None:
    """Returns the form of the call at the cursor, and consumes its opening."""
    return next((form for form in CALL_FORMS if cursor.take(_opening(form))), None)


def _read_calls(cursor: Cursor, offered: Mapping[str, Schema]) -> tuple[ToolCall, ...] | None:
    """Consumes consecutive calls. Returns None if one of them is unreadable."""
    calls: list[ToolCall] = []
    start, is_readable = cursor.position, True
    while form := _form_at(cursor):
        try:
            calls += _as_tool_calls(form.read(cursor, offered), cursor)
            _close(cursor, form.closes)
        except UNREADABLE:
            is_readable = False
            _skip(cursor, form.closes)
        if form.section:
            cursor.take(form.section[1])
    if cursor.position == start:  # the reply begins with a call's tag, and goes on in no form that we know
        _skip(cursor, f"</{_CALL_TAG}>")
    return tuple(calls) if calls and is_readable else None


def _close(cursor: Cursor, closes: str) -> None:
    """Consumes a call's closing tag. It may be missing, since servers stop at it, but it must not come later."""
    if not closes or cursor.take(closes) or cursor.take(r"(?=<\|)"):
        return
    if cursor.take(r"(?=\]?<)") or re.compile(closes).search(cursor.text, cursor.position):
        raise ValueError("the call goes on in a form that we do not know")


def _skip(cursor: Cursor, closes: str) -> None:
    """Skips an unreadable call, up to its closing tag or else to the end of the text."""
    with suppress(ValueError):
        cursor.until(closes or r"\Z")


def _as_tool_calls(calls: list[WrittenCall], cursor: Cursor) -> tuple[ToolCall, ...]:
    """Gives each call an id of nine letters and digits, the only form that Mistral's templates accept."""
    if not (calls and all(isinstance(call.arguments, dict) for call in calls)):
        raise ValueError("a call's arguments are an object")
    made = []
    for number, call in enumerate(calls):
        whole = msgspec.json.encode([len(cursor.text), cursor.position, number, call])
        made.append(
            ToolCall(hashlib.sha256(whole).hexdigest()[:9], call.tool, msgspec.json.encode(call.arguments).decode())
        )
    return tuple(made)


def _bare_calls(text: str, offered: Mapping[str, Schema]) -> WrittenCalls:
    """Reads a reply that is only JSON or Python. It counts as a call only if it names a tool that was offered."""
    source = (code[1] if (code := _ONLY_CODE.fullmatch(text.strip())) else text).strip()
    python, cursor = _PYTHON_CALL.match(source), Cursor(source)
    if not (python[1] in offered if python else _JSON_ARGUMENTS.search(source)):
        return WrittenCalls(text)
    try:
        calls = _as_tool_calls((python_calls if python else json_calls)(cursor, offered), cursor)
    except UNREADABLE:
        head = _BEGINS_AS_JSON_CALL.match(source)
        is_broken = head and head[1] in offered and cursor.position == len(source)
        return WrittenCalls("", is_broken=True) if is_broken else WrittenCalls(text)
    is_call = cursor.position == len(source) and any(call.tool in offered for call in calls)
    return WrittenCalls("", calls) if is_call else WrittenCalls(text)
