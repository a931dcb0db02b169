"""Files that a model writes into its answer, between <attach name="…"> and </attach>."""

import re

_OPENS = re.compile(r'^<attach name="([^"\n]{1,200})">\n?', re.MULTILINE)
_CLOSES = "</attach>"


def detached(text: str, most: int) -> tuple[str, list[tuple[str, str]]]:
    """Splits off up to `most` files, as names and contents, from the other text. An unclosed file stays in the text."""
    words: list[str] = []
    files: list[tuple[str, str]] = []
    position = 0
    while (
        len(files) < most and (opens := _OPENS.search(text, position)) and (end := text.find(_CLOSES, opens.end())) > 0
    ):
        words.append(text[position : opens.start()].strip())
        files.append((opens[1], text[opens.end() : end] or "\n"))
        position = end + len(_CLOSES)
    return "\n\n".join(filter(None, [*words, text[position:].strip()])), files
