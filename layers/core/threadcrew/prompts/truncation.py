"""Shortens the material in a prompt that is too long for its model."""

from threadcrew.domain.usage import BYTES_PER_TOKEN
from threadcrew.prompts.fences import edit_material
from threadcrew.prompts.texts import TEXTS

TOO_LONG_WORDS = (
    r"context (size|length|window|limit)|(prompt|input) is too long|maximum (number of|prompt) tokens"
    r"|too many (input )?tokens"
)
"""A pattern for what providers and servers say of such a prompt."""
SHARE_FOR_OLDER = 0.25
LEAST_CHARS = 400
"""With less of the newest material than this, an answer would be a guess."""
_CUT: str = TEXTS["replies"]["shortened"]
_TOKENS_A_FILE = 1_600
_TOKENS_FOR_THE_ANSWER = 4_096


def tokens_in(text_bytes: int, files: int) -> int:
    """An estimate for a prompt with so many images and PDFs."""
    return text_bytes // BYTES_PER_TOKEN + files * _TOKENS_A_FILE


def capacity_of(context_tokens: int, files: int, max_tokens: int | None = None) -> int:
    """The bytes that a context has for a prompt's text, beside its files and the answer."""
    for_the_answer = min(max_tokens or _TOKENS_FOR_THE_ANSWER, context_tokens // 4)
    return (context_tokens - for_the_answer - files * _TOKENS_A_FILE) * BYTES_PER_TOKEN


def material_cut(text: str, most: int) -> str:
    """Cuts each piece of material to `most` characters, and earlier messages and results to a share of that."""

    def cut_piece(tag: str, material: str, is_last: bool) -> str:
        is_older = tag in ("message", "result") and not is_last
        return cut(material, int(most * SHARE_FOR_OLDER) if is_older else most)

    return edit_material(text, cut_piece)


def cut(text: str, most: int) -> str:
    """Keeps the beginning and the end, since a log or a report often has its point in the last lines."""
    if len(text) <= most + len(_CUT):
        return text
    return text[: most - most // 2] + _CUT.format(count=len(text) - most) + text[len(text) - most // 2 :]
