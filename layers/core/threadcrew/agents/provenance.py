"""Where a URL came from: people or tools gave it, or a model wrote it."""

import json
import re
from collections.abc import Callable, Iterable

from threadcrew.domain.task.transcripts import ToolCall, Transcript

_FETCH_PAGE = "fetch_page"
_END = r"""[.,;:!?'*_]*(?:\Z|[\s<>"`|)\]\\]|[^\x00-\x7f])"""
_SCHEME = re.compile("^https?://")


def was_given(url: str, texts: Iterable[str], transcript: Transcript, counts: Callable[[ToolCall], bool]) -> bool:
    """Whether the whole URL appears in one of the texts, or in the output of a call that `counts`."""
    return _is_from_a_tool(url, transcript, counts) or any(_was_typed(url, text) for text in texts)


def appears_in(url: str, text: str) -> bool:
    return url in text and re.search(re.escape(url) + _END, text) is not None


def _is_from_a_tool(url: str, transcript: Transcript, counts: Callable[[ToolCall], bool]) -> bool:
    """Whether a tool returned the URL. An output that echoes the model's own arguments does not count."""
    if any(source.was_read and source.url == url for source in transcript.sources):
        return True
    escaped = json.dumps(url, ensure_ascii=False)[1:-1]
    for call in transcript.calls:
        if call.tool != _FETCH_PAGE and escaped in json.dumps(call.parsed, ensure_ascii=False):
            return False
        if counts(call) and appears_in(url, call.output or ""):
            return True
    return False


def _was_typed(url: str, text: str) -> bool:
    """Whether a person typed the URL, perhaps without its scheme or trailing slash."""
    bare = _SCHEME.sub("", url).removesuffix("/")
    pattern = rf"(?:https?://|(?<![\w./@=-])){re.escape(bare)}/?{_END}"
    return bool(bare) and bare in text and re.search(pattern, text, re.ASCII) is not None
