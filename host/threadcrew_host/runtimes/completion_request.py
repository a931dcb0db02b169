"""The messages that a step sends to a Chat Completions endpoint, whole or shortened to fit its context."""

import base64
from collections.abc import Sequence

import msgspec

from threadcrew.domain.files.file import File, kind_of
from threadcrew.files.model_inputs import Reading
from threadcrew.prompts.attachments import attachments
from threadcrew.prompts.fences import joined
from threadcrew.prompts.truncation import LEAST_CHARS, capacity_of, material_cut, tokens_in
from threadcrew_host.runtimes.completion_stream import Json
from threadcrew_host.runtimes.contract import Turn
from threadcrew_host.runtimes.model import Tool

_SHORTER = (64_000, 32_000, 16_000, 8_000, 4_000, 2_000, 1_000, LEAST_CHARS)
"""The characters that each piece of material may have at each further try."""


class Request:
    def __init__(self, turn: Turn, earlier: Sequence[Json], text: str, files: Reading, tools: Sequence[Tool]) -> None:
        self.turn, self.tools = turn, tools
        self.follow_ups: list[Json] = []
        """The model's calls in this step, and what it was told of them."""
        self._earlier, self._text, self._files = earlier, text, files
        self._most_chars: int | None = None

    @property
    def is_shortened(self) -> bool:
        return self._most_chars is not None

    def messages(self) -> list[Json]:
        # OpenClaw tells its model of no client's tool until the model searches for it.
        system = joined(self.turn.work.system, *(f"{tool.name}: {tool.description}" for tool in self.tools))
        earlier, text, follow_ups = self._cut_to(self._most_chars)
        return [{"role": "system", "content": system}, *earlier, with_media(text, self._files), *follow_ups]

    def shorten(self) -> bool:
        """Cut the request to the next smaller size. Return False if nothing more can go."""
        size = self._size(self._most_chars)
        if most := next((most for most in _SHORTER if self._size(most) < size), None):
            self._most_chars = most
        return most is not None

    def fit_into(self, context_tokens: int) -> bool:
        """Shorten the request until it leaves space for an answer. Return whether it fits the context at all."""
        files = len(self._files.media)
        while self._bytes() > capacity_of(context_tokens, files) and self.shorten():
            pass
        return tokens_in(self._bytes(), files) <= context_tokens

    def _bytes(self) -> int:
        """The size of all that the request sends as text."""
        earlier, text, follow_ups = self._cut_to(self._most_chars)
        texts = [each for each in follow_ups if isinstance(each["content"], str)]
        return len(msgspec.json.encode([self.turn.work.system, self.tools, earlier, text, texts]))

    def _cut_to(self, most: int | None) -> tuple[Sequence[Json], str, list[Json]]:
        """Return the earlier turns, text and follow-ups. A cut swaps the turns for the history, which can be cut."""
        attached = attachments(self._files)
        if most is None:
            return self._earlier, joined(attached, self._text), self.follow_ups
        follow_ups = [
            {**each, "content": material_cut(str(each["content"]), most)} if each["role"] == "tool" else each
            for each in self.follow_ups
        ]
        return (), material_cut(joined(attached, self.turn.message(is_first=True)), most), follow_ups

    def _size(self, most: int | None) -> int:
        earlier, text, follow_ups = self._cut_to(most)
        return len(text) + sum(len(str(each["content"])) for each in (*earlier, *follow_ups))


def with_media(text: str, files: Reading) -> Json:
    """A user's message, with these files' images and PDFs."""
    media = [_part(*each) for each in files.media]
    return {"role": "user", "content": [{"type": "text", "text": text}, *media] if media else text}


def _part(file: File, content: bytes) -> Json:
    url = f"data:{file.media_type};base64,{base64.b64encode(content).decode()}"
    if kind_of(file.media_type) == "image":
        return {"type": "image_url", "image_url": {"url": url}}
    return {"type": "file", "file": {"filename": file.name, "file_data": url}}
