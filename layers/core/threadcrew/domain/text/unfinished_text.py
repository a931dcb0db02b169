"""How much of a reply that is still coming can be shown. What may yet be a secret, reasoning or a call waits."""

import re
from collections.abc import Sequence

from threadcrew.domain.text.protocol import strip_protocol
from threadcrew.domain.text.reasoning import without_reasoning
from threadcrew.domain.text.redaction import redact
from threadcrew.domain.text.written_calls import before_markup

LONGEST = 3_500
"""About one message. The rest comes with the whole answer."""

_LOOKED_AT = 200_000
_WORD_CHARACTERS = "".join(map(chr, range(33, 127))) + "｜▁◁"
_OPEN_ENDED = re.compile(r"<[^<>]{0,250}\Z|^<attach ", re.MULTILINE)
_KEY_ENDS = re.compile(r"-----END[A-Z ]{1,50}-----")


def showable(text: str, secrets: Sequence[str] = ()) -> str:
    """Reasoning that a chat template has opened looks like an answer, so the caller takes that off first."""
    text = before_markup(without_reasoning(text[:_LOOKED_AT], False, is_whole=False))
    visible = redact(_before_open_key(strip_protocol(text) + text[len(text.rstrip()) :]), secrets)
    if found := _OPEN_ENDED.search(visible):
        visible = visible[: found.start()]
    for secret in filter(None, secrets):  # one with spaces in it is longer than the last word
        starts = range(max(len(visible) - len(secret) + 1, 0), len(visible))
        visible = visible[: next((at for at in starts if secret.startswith(visible[at:])), None)]
    return visible[:LONGEST].rstrip(_WORD_CHARACTERS).strip()


def _before_open_key(text: str) -> str:
    """A private key's short last line is known for what it is only by the line after it."""
    begins = text.rfind("-----BEGIN")
    return text if begins < 0 or _KEY_ENDS.search(text, begins) else text[:begins]
