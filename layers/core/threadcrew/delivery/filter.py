"""The one filter for all that is posted: it redacts secrets, disarms pings and renders Markdown (guarantee 8)."""

import io
import re
from collections.abc import Sequence
from functools import partial
from itertools import chain, repeat
from typing import NamedTuple

from threadcrew.delivery.phrasebook import say, unescaped
from threadcrew.domain.federation import guest_view
from threadcrew.domain.messages.mentions import spell_out
from threadcrew.domain.messages.message import Mention
from threadcrew.domain.messages.posts import (
    Answer,
    Item,
    Mark,
    Notice,
    PartialAnswer,
    PlainChecklist,
    PlainItem,
    Section,
)
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import Language
from threadcrew.domain.text.protocol import outside_code, strip_protocol
from threadcrew.domain.text.redaction import redact
from threadcrew.domain.webchat.rooms import GuestView
from threadcrew.platforms.contract import Outbound, Part, Platform, Refused, Upload

MOST_POSTS = 6
"""The most posts for one answer: about 24,000 characters on Slack and Telegram, and 12,000 on Discord."""
ATTACHED_TYPE = "text/markdown"

_SURELY_TOO_LONG = 100_000  # characters, which would take seconds to render
_EXCERPT = 1_000
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # a terminal would obey them
_OWN_MARKUP = re.compile(r"(\\.)|[*`]")
_EVERYONE = "channel|here|everyone|all|group"
_BROADCAST = re.compile(
    rf"<!(?P<marked>{_EVERYONE}|subteam)\b[^<>\n]{{0,100}}>|(?<![A-Za-z0-9/])@(?P<bare>{_EVERYONE})(?![A-Za-z0-9])",
    re.IGNORECASE,
)


class Filter(NamedTuple):
    platform: Platform
    outbound: Outbound
    language: Language
    secrets: Sequence[str]
    people: Sequence[Mention] = ()
    """The people whose names become mentions."""
    can_attach: bool = True
    """Whether the room takes a long answer as a file."""

    def answer(self, answer: Answer) -> list[Part | Upload]:
        """Render an answer's text. Past `MOST_POSTS` posts, return its beginning, our notes and a file instead."""
        if not (self.platform.largest_upload and self.can_attach) or len(answer.text) <= _EXCERPT:
            return [*self.in_full(answer)]
        if len(answer.text) <= _SURELY_TOO_LONG and len(parts := self.in_full(answer)) <= MOST_POSTS:
            return [*parts]
        words = self.clean(self._markdown([section for section in answer.sections if section.text]))
        heading = say(phrase("task.attached", characters=len(words)), self.language)
        beginning = self._mentioning(answer, f"{heading}\n\n{_beginning(words)}")
        return [*beginning, *self._notes(answer), self.attached(answer)]

    def attached(self, answer: Answer) -> Upload:
        content = self.clean(self._markdown(answer.sections)).encode()
        return Upload("answer.md", ATTACHED_TYPE, len(content), io.BytesIO(content))

    def in_full(self, answer: Answer) -> list[Part]:
        markdown = self._markdown(answer.sections)
        parts = [] if answer.files and not markdown else self._mentioning(answer, markdown)
        if not (self.platform.own_app and parts):
            return parts
        told = self._markdown(guest_view.of_answer(answer).sections)
        if told == markdown and not answer.cites:
            return parts
        return _seen_by_guests(parts, self._rendered(told, live=False) if told else [])

    def partial_answer(self, content: PartialAnswer) -> tuple[PartialAnswer, Part]:
        """Return a partial answer cleaned for native streaming, and rendered as one message for streaming by edits."""
        text = self.clean(strip_protocol(content.text))
        return content.replace(text=text), self._rendered(text, live=False)[0]

    def notice(self, content: Notice) -> list[Part]:
        parts, told = self._notice(content), guest_view.of_notice(content) if self.platform.own_app else None
        return _seen_by_guests(parts, self._notice(told)) if told else parts

    def _notice(self, content: Notice) -> list[Part]:
        buttons = tuple((unescaped(self.words(button.label)), button.value) for button in content.buttons)
        if content.items:
            return [self._checklist(content.phrase, content.items).replace(buttons=buttons)]
        first, *later = self._rendered(say(content.phrase, self.language), live=content.slot is not None)
        *rest, last = first.replace(mention=content.mention), *later
        return [*rest, last.replace(buttons=buttons)]

    def words(self, words: Phrase) -> str:
        return self.clean(say(words, self.language))

    def clean(self, text: str) -> str:
        return outside_code(redact(_CONTROL.sub("", text), self.secrets), _defuse)

    def _checklist(self, heading: Phrase, items: tuple[Item, ...]) -> Part:
        """Render a checklist as one message. If it is too long, it loses finished items, and then its last ones."""
        shown = list(items)
        while len(parts := self._rendered(self._listed(heading, shown), live=True)) > 1 and shown:
            del shown[0 if shown[0].mark is Mark.DONE else -1]
        plain = (PlainItem(item.mark, self._plain(item.words), item.is_nested) for item in items)
        return parts[0].replace(checklist=PlainChecklist(self._plain(heading), tuple(plain)))

    def _listed(self, heading: Phrase, items: Sequence[Item]) -> str:
        lines = (f"{'  ' * item.is_nested}- {item.mark.symbol} {say(item.words, self.language)}" for item in items)
        return "\n".join((say(heading, self.language), "", *lines))

    def _plain(self, words: Phrase) -> str:
        """Return a phrase as plain text. Markup in its values is escaped, so the unescaped marks are our own."""
        return _defuse(self.clean(unescaped(_OWN_MARKUP.sub(r"\1", say(words, self.language)))))

    def _mentioning(self, answer: Answer, markdown: str) -> list[Part]:
        first, *rest = self._rendered(markdown, live=False)
        return [first.replace(mention=answer.mention), *rest]

    def _notes(self, answer: Answer) -> list[Part]:
        """Render our notes as a separate post, since an excerpt can end inside a code block."""
        notes = self._markdown([section for section in answer.sections if not section.text])
        return self._rendered(notes, live=False) if notes else []

    def _markdown(self, sections: Sequence[Section]) -> str:
        return "\n\n".join(piece for section in sections for piece in self._labelled(section) if piece)

    def _labelled(self, section: Section) -> list[str]:
        label = [say(section.label, self.language)] if section.label else []
        text = strip_protocol(section.text)
        return [*label, outside_code(text, partial(spell_out, mentions=self.people)) if self.people else text]

    def _rendered(self, markdown: str, *, live: bool) -> list[Part]:
        """Clean and render Markdown. A failure is a refusal, since retries would block the conversation for good."""
        try:
            texts = self.outbound.render(self.clean(markdown), live=live, people=self.people)
        except Exception as error:
            raise Refused(f"not_renderable ({type(error).__name__})") from error
        if not "".join(texts).strip():
            raise Refused("nothing_to_show")
        return [Part(text, may_ping=tuple(person.id for person in self.people)) for text in texts]


def _seen_by_guests(parts: list[Part], told: list[Part]) -> list[Part]:
    views = chain((GuestView(each.text, each.buttons) for each in told), repeat(GuestView("")))
    return [part.replace(guest_view=view) for part, view in zip(parts, views, strict=False)]


def _beginning(markdown: str) -> str:
    """Return an excerpt from the start, ending at the most natural break in its second half."""
    breaks = (markdown.rfind(mark, _EXCERPT // 2, _EXCERPT) + len(mark) for mark in ("\n\n", "\n", "。", ". ", " "))
    return markdown[: next((end for end in breaks if end > _EXCERPT // 2), _EXCERPT)]


def _defuse(text: str) -> str:
    """Insert a zero-width space into @here and the like, so that they stay readable and ping nobody."""
    return _BROADCAST.sub(lambda ping: "@\u200b" + (ping["marked"] or ping["bare"]), text)
