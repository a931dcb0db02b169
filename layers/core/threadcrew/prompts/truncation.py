"""Shortens the material in a prompt that is too long for its model."""

from threadcrew.domain.usage import BYTES_PER_TOKEN
from threadcrew.prompts.fences import edit_material
from threadcrew.prompts.texts import TEXTS

TOO_LONG_WORDS = (
    r"context (size|length|window|limit)|(prompt|input) is too long|maximum (number of|prompt) tokens"
    r"|too many (input )?tokens"
)
"""Matches the errors that providers and servers give for a prompt that is too long."""
SHARE_FOR_OLDER = 0.25
LEAST_CHARS = 400
"""The newest material is never cut below this, or an answer would be a guess."""
_CUT: str = TEXTS["replies"]["shortened"]
_TOKENS_A_FILE = 1_600
_TOKENS_FOR_THE_ANSWER = 4_096


def tokens_in(text_bytes: int, files: int) -> int:
    """Estimate the tokens of a prompt with this much text and this many images and PDFs."""
    return text_bytes // BYTES_PER_TOKEN + files * _TOKENS_A_FILE


def capacity_of(context_tokens: int, files: int, max_tokens: int | None = None) -> int:
    """Return the bytes that a context leaves for a prompt's text, after its files and the answer."""
    for_the_answer = min(max_tokens or _TOKENS_FOR_THE_ANSWER, context_tokens // 4)
    return (context_tokens - for_the_answer - files * _TOKENS_A_FILE) * BYTES_PER_TOKEN


def material_cut(text: str, most: int) -> str:
    """Cut each piece of material to `most` characters, and earlier messages and results to a share of that."""

    def cut_piece(tag: str, material: str, is_last: bool) -> str:
        is_older = tag in ("message", "result") and not is_last
        return cut(material, int(most * SHARE_FOR_OLDER) if is_older else most)

    return edit_material(text, cut_piece)


def cut(text: str, most: int) -> str:
    """Cut out the middle, since logs and reports often end with their point."""
    if len(text) <= most + len(_CUT):
        return text
    return text[: most - most // 2] + _CUT.format(count=len(text) - most) + text[len(text) - most // 2 :]
