"""Files within a file: the members of an archive, and the attachments of an e-mail."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from threadcrew.documents import limits
from threadcrew.documents.limits import Unreadable
from threadcrew.domain.files.conversions import PROBLEMS, UNKNOWN_TYPE, Conversion

_LONGEST_PATH = 300
_LONGEST_SOURCE = 30_000


class Member(NamedTuple):
    path: str
    size: int
    unpack: Callable[[], bytes]


class Budget:
    """The remaining limits, shared by all members of one file at every depth."""

    def __init__(self) -> None:
        self._members, self._bytes = limits.MAX_MEMBERS, limits.MAX_UNPACKED_BYTES
        self._deadline = time.monotonic() + limits.MAX_MEMBERS_SECONDS

    def spend(self, size: int) -> None:
        if time.monotonic() > self._deadline:
            raise Unreadable("too_slow")
        if not self._members or size > min(self._bytes, limits.MAX_SOURCE_BYTES):
            raise Unreadable("too_large")
        self._members, self._bytes = self._members - 1, self._bytes - size


class Members:
    def __init__(self, read: Callable[[bytes, str], Conversion], budget: Budget) -> None:
        self._read, self._budget = read, budget

    def after(self, media_type: str, opening: str, members: Sequence[Member]) -> Conversion:
        """Converts to a text: `opening`, the list of members, and each readable member's text under its path."""
        found = [self._converted(member) for member in members]
        paths = [" ".join(member.path.split())[:_LONGEST_PATH] for member in members]
        listing = "\n".join(
            f"- {path} ({member.size:,} bytes{_remark(each)})"
            for path, member, each in zip(paths, members, found, strict=True)
        )
        space = limits.MAX_TEXT_CHARS - len(opening) - len(listing) - sum(len(path) + 10 for path in paths)
        share = _fair_share([len(each.text) for each in found if each.text], space)
        found = [limits.cut(each, share) for each in found]
        texts = (f"## {path}\n\n{each.text}" for path, each in zip(paths, found, strict=True) if each.text)
        is_cut = any(each.is_cut or each.problem in ("too_large", "too_slow") for each in found)
        has_pictures = any(each.has_pictures or each.media_type.startswith("image/") for each in found)
        text = "\n\n".join(filter(None, [opening, listing, *texts]))
        return Conversion(media_type, text, is_cut=is_cut, has_pictures=has_pictures)

    def _converted(self, member: Member) -> Conversion:
        try:
            self._budget.spend(member.size)
            content = member.unpack()
        except Unreadable as unreadable:
            return Conversion(UNKNOWN_TYPE, problem=unreadable.problem)
        read = self._read(content, member.path)
        if read.source and len(read.source) <= _LONGEST_SOURCE:  # a member's HTML cannot be opened separately
            read = read.replace(text=f"{read.text}\n\n### Its HTML\n\n{read.source}")
        return limits.cut(read.replace(source=None), limits.MAX_TEXT_CHARS)


def _remark(member: Conversion) -> str:
    if member.problem:
        return f"; not read: {PROBLEMS[member.problem]}"
    if member.text is None:
        return f"; not read: {member.media_type}"
    return f"; read as {member.encoding}" if member.encoding else ""


def _fair_share(lengths: list[int], space: int) -> int:
    """The greatest length to which the longest texts can be cut so that all fit, and the short ones stay whole."""
    for taken, length in enumerate(sorted(lengths)):
        if length > (share := max(space, 0) // (len(lengths) - taken)):
            return share
        space -= length
    return limits.MAX_TEXT_CHARS
