"""Decides how much of a streaming reply can be shown. What may turn out to be a secret, reasoning or a call waits."""

import re
from collections.abc import Sequence

from threadcrew.domain.text.protocol import strip_protocol
from threadcrew.domain.text.reasoning import without_reasoning
from threadcrew.domain.text.redaction import redact
from threadcrew.domain.text.written_calls import before_markup

LONGEST = 3_500
"""The most characters that are streamed, which is about one message. The rest comes with the whole answer."""

_LOOKED_AT = 200_000
_WORD_CHARACTERS = "".join(map(chr, range(33, 127))) + "｜▁◁"
_OPEN_ENDED = re.compile(r"<[^<>]{0,250}\Z|^<attach ", re.MULTILINE)
_KEY_ENDS = re.compile(r"-----END[A-Z ]{1,50}-----")


def showable(text: str, secrets: Sequence[str] = ()) -> str:
    """The part of a streaming reply that is safe to show. Callers first remove reasoning that a template opened."""
    text = before_markup(without_reasoning(text[:_LOOKED_AT], False, is_whole=False))
    visible = redact(_before_open_key(strip_protocol(text) + text[len(text.rstrip()) :]), secrets)
    if found := _OPEN_ENDED.search(visible):
        visible = visible[: found.start()]
    for secret in filter(None, secrets):  # one with spaces in it is longer than the last word
        starts = range(max(len(visible) - len(secret) + 1, 0), len(visible))
        visible = visible[: next((at for at in starts if secret.startswith(visible[at:])), None)]
    return visible[:LONGEST].rstrip(_WORD_CHARACTERS).strip()


def _before_open_key(text: str) -> str:
    """Cuts the text before an unfinished private key, whose short last line is recognised only by the END after it."""
    begins = text.rfind("-----BEGIN")
    return text if begins < 0 or _KEY_ENDS.search(text, begins) else text[:begins]
