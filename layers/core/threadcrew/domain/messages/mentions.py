"""Mentions of people, groups and channels. A reader leaves a token for each, which intake replaces with a name."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import chain, count

from threadcrew.domain.messages.message import Mention, Message
from threadcrew.domain.messages.routing import NOT_A_BOT, leading_names

_LONGEST_NAME = 80
_TOKEN = re.compile(r"<[@#][&^]?[\w/:@.=-]{1,200}>")
_UNKNOWN = {"person": "unknown-person", "group": "unknown-group", "channel": "unknown-channel", "writer": ""}


def with_names(mentions: Iterable[Mention], found: Mapping[str, str]) -> tuple[Mention, ...]:
    """Gives each mention its own name, one from `found` by token, or a placeholder. Namesakes get a number."""
    named = list[Mention]()
    for token, mention in {each.token: each for each in mentions}.items():
        name = " ".join((mention.name or found.get(token, "")).split())[:_LONGEST_NAME] or _UNKNOWN[mention.kind]
        named.append(_apart_from(named, mention.replace(name=name)))
    return tuple(named)


def _apart_from(others: Iterable[Mention], mention: Mention) -> Mention:
    """The mention, with a number if another has its label. A quotation's writer needs none."""
    taken = {each.label for each in others if "writer" not in (each.kind, mention.kind)}
    numbered = (mention.replace(name=f"{mention.name} ({number})") for number in count(2))
    return next(each for each in chain([mention], numbered) if each.label not in taken)


def spell_out(text: str, mentions: Iterable[Mention]) -> str:
    """Replaces the tokens of named mentions. Text that only looks like a token stays."""
    labels = {mention.token: mention.label for mention in mentions}
    return _TOKEN.sub(lambda token: labels.get(token[0], token[0]), text) if labels else text


def spell_out_request(text: str, mentions: tuple[Mention, ...]) -> str:
    """Like `spell_out`, and marks a mention that stands where a bot's name could."""
    first = _TOKEN.search(text)
    if first and first[0] in (mention.token for mention in mentions):
        before = text[: first.start()]
        if not leading_names(before)[1]:
            text = f"{before.rstrip()} {NOT_A_BOT}".lstrip() + text[first.start() :]
    return spell_out(text, mentions)


def named(message: Message, found: Mapping[str, str]) -> Message:
    """The message with names in place of tokens, in its own words and in all that it quotes."""
    if not (mentions := with_names(message.mentions, found)):
        return message
    message = message.with_quotations(
        lambda quote: quote.replace(text=spell_out(quote.text, mentions), author=spell_out(quote.author, mentions))
    )
    return message.replace(text=spell_out_request(message.text, mentions), mentions=mentions)


def told_apart(messages: Iterable[Message]) -> list[Message]:
    """Namesakes in different messages of one request get a number too."""
    known, result = dict[str, Mention](), []
    for message in messages:
        own = [mention for mention in message.mentions if mention.kind != "writer"]
        for mention in (each for each in own if each.token not in known):
            known[mention.token] = _apart_from(known.values(), mention)
        relabelled = message.with_texts(partial(_relabel, {each.label: known[each.token].label for each in own}))
        result.append(relabelled.replace(mentions=tuple(known.get(each.token, each) for each in message.mentions)))
    return result


def _relabel(labels: Mapping[str, str], text: str) -> str:
    if all(old == new for old, new in labels.items()):
        return text
    longest_first = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
    return re.sub(longest_first, lambda found: labels[found[0]], text)


def people_named(request: Message) -> tuple[Mention, ...]:
    """Returns the people whom an answer may ping: those in the request's own words, and not in its quotations."""
    return tuple(each for each in request.mentions if each.kind == "person" and each.label in request.text)
