"""What a step's model or agent has written so far. Each of its messages may begin with reasoning."""

from threadcrew.domain.text.protocol import strip_protocol
from threadcrew.domain.text.reasoning import without_possible_reasoning, without_reasoning


class Draft:
    def __init__(self, opens_think: bool | None = None) -> None:
        self.opens_think = opens_think
        """Whether a message begins inside its reasoning. None while nobody knows."""
        self.is_withheld = False
        """Whether words were left out that only may be reasoning."""
        self._messages: list[str] = []
        self._pieces: list[str] = []

    def add(self, piece: str) -> None:
        self._pieces.append(piece)

    def end_message(self, *, is_last: bool = False) -> None:
        """Close the current message. Tools may be called in mid-reasoning, so only the last may lack a closing tag."""
        message = "".join(self._pieces)
        rest = without_possible_reasoning(message) if self.opens_think is None else message
        self.is_withheld |= rest != message
        if words := strip_protocol(without_reasoning(rest, self.opens_think, is_whole=is_last or not self.opens_think)):
            self._messages.append(words)
        self._pieces = []

    def whole(self) -> str:
        """Close the last message, and return the text of all messages."""
        self.end_message(is_last=True)
        return "\n\n".join(self._messages)

    def so_far(self) -> str:
        """Return the text so far, with the unfinished message only if its reasoning can be told from its words."""
        unfinished = "" if self.opens_think is None else "".join(self._pieces)
        return "\n\n".join([*self._messages, without_reasoning(unfinished, self.opens_think, is_whole=False)])
