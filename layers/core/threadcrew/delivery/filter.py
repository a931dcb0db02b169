"""Guarantee 8: everything for a chat passes through here."""

import io
import re
from collections.abc import Sequence
from functools import partial

from threadcrew.delivery.phrasebook import say
from threadcrew.domain.messages.mentions import spell_out
from threadcrew.domain.messages.message import Mention
from threadcrew.domain.messages.posts import Answer, Notice, PartialAnswer, Section
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import Language
from threadcrew.domain.text.protocol import outside_code, strip_protocol
from threadcrew.domain.text.redaction import redact
from threadcrew.platforms.contract import Outbound, Part, Platform, Refused, Upload

MOST_POSTS = 6
"""For one answer. That is some 24,000 characters on Slack and Telegram, and 12,000 on Discord."""

_SURELY_TOO_LONG = 100_000  # characters, which would take seconds to render
_EXCERPT = 1_000
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # a terminal would obey them
_EVERYONE = "channel|here|everyone|all|group"
_BROADCAST = re.compile(
    rf"<!(?P<marked>{_EVERYONE}|subteam)\b[^<>\n]{{0,100}}>|(?<![A-Za-z0-9/])@(?P<bare>{_EVERYONE})(?![A-Za-z0-9])",
    re.IGNORECASE,
)


class Filter:
    def __init__(
        self,
        platform: Platform,
        outbound: Outbound,
        language: Language,
        secrets: Sequence[str],
        people: Sequence[Mention] = (),
    ) -> None:
        self._platform = platform
        self._outbound = outbound
        self._language = language
        self._secrets = secrets
        self._people = people

    def pinging(self, people: Sequence[Mention]) -> "Filter":
        """The same filter, but that the names of these people become mentions."""
        return Filter(self._platform, self._outbound, self._language, self._secrets, people)

    def answer(self, answer: Answer) -> list[Part | Upload]:
        """Its words. If they would take more than `MOST_POSTS` posts, their beginning, our notes and a file."""
        if not self._platform.largest_upload or len(answer.text) <= _EXCERPT:
            return [*self.in_full(answer)]
        if len(answer.text) <= _SURELY_TOO_LONG and len(parts := self.in_full(answer)) <= MOST_POSTS:
            return [*parts]
        words = self.clean(self._markdown([section for section in answer.sections if section.text]))
        heading = say(phrase("task.attached", characters=len(words)), self._language)
        beginning = self._mentioning(answer, f"{heading}\n\n{_beginning(words)}")
        return [*beginning, *self._notes(answer), self.attached(answer)]

    def attached(self, answer: Answer) -> Upload:
        content = self.clean(self._markdown(answer.sections)).encode()
        return Upload("answer.md", "text/markdown", len(content), io.BytesIO(content))

    def in_full(self, answer: Answer) -> list[Part]:
        markdown = self._markdown(answer.sections)
        return [] if answer.files and not markdown else self._mentioning(answer, markdown)

    def preview(self, preview: PartialAnswer) -> tuple[PartialAnswer, Part]:
        """For a platform's own streaming, and as its first message."""
        text = self.clean(strip_protocol(preview.text))
        return preview.replace(text=text), self._rendered(text, live=False)[0]

    def notice(self, content: Notice) -> list[Part]:
        buttons = tuple((self.words(button.label), button.value) for button in content.buttons)
        first, *later = self._rendered(say(content.phrase, self._language), live=content.slot is not None)
        *rest, last = first.replace(mention=content.mention), *later
        return [*rest, last.replace(buttons=buttons)]

    def words(self, words: Phrase) -> str:
        return self.clean(say(words, self._language))

    def clean(self, text: str) -> str:
        return outside_code(redact(_CONTROL.sub("", text), self._secrets), _defuse)

    def _mentioning(self, answer: Answer, markdown: str) -> list[Part]:
        first, *rest = self._rendered(markdown, live=False)
        return [first.replace(mention=answer.mention), *rest]

    def _notes(self, answer: Answer) -> list[Part]:
        """In a post of their own, since a beginning can end inside a code block."""
        notes = self._markdown([section for section in answer.sections if not section.text])
        return self._rendered(notes, live=False) if notes else []

    def _markdown(self, sections: Sequence[Section]) -> str:
        return "\n\n".join(piece for section in sections for piece in self._labelled(section) if piece)

    def _labelled(self, section: Section) -> list[str]:
        label = [say(section.label, self._language)] if section.label else []
        text = strip_protocol(section.text)
        return [*label, outside_code(text, partial(spell_out, mentions=self._people)) if self._people else text]

    def _rendered(self, markdown: str, *, live: bool) -> list[Part]:
        """A text that cannot be shown is refused: tried again, it would hold up its conversation for good."""
        try:
            texts = self._outbound.render(self.clean(markdown), live=live, people=self._people)
        except Exception as error:
            raise Refused(f"not_renderable ({type(error).__name__})") from error
        if not "".join(texts).strip():
            raise Refused("nothing_to_show")
        return [Part(text, may_ping=tuple(person.id for person in self._people)) for text in texts]


def _beginning(markdown: str) -> str:
    """It ends at the most natural break in its second half."""
    breaks = (markdown.rfind(mark, _EXCERPT // 2, _EXCERPT) + len(mark) for mark in ("\n\n", "\n", "。", ". ", " "))
    return markdown[: next((end for end in breaks if end > _EXCERPT // 2), _EXCERPT)]


def _defuse(text: str) -> str:
    """A space of no width leaves the word readable, and no platform takes it for a ping."""
    return _BROADCAST.sub(lambda ping: "@\u200b" + (ping["marked"] or ping["bare"]), text)
