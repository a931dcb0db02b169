"""The system prompt and the request, which hold only what a bot may see (guarantee 5)."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from threadcrew.domain.bots.facts import Fact
from threadcrew.domain.messages.message import Message
from threadcrew.domain.messages.routing import leading_names
from threadcrew.domain.settings import Preferences
from threadcrew.domain.task.plans import Plan
from threadcrew.domain.task.result_checks import MAX_RESULT_CHARS
from threadcrew.domain.task.task import FinishedStep
from threadcrew.platforms import platform_at
from threadcrew.prompts.fences import fenced, group, joined, quoted_name
from threadcrew.prompts.texts import TEXTS

STALE_AFTER_S = 600
"""After this long, the time in a prompt no longer counts as now."""


def system(bot: str, message: Message, *persona: object) -> str:
    """Build the system prompt. What changes least comes first, for the provider's cache."""
    identity = TEXTS["system"].format(bot=bot, platform=platform_at(message.address).title)
    rank = "guest" if message.author.home else "owner" if message.author.owner else "not_owner"
    return joined(identity, *persona, TEXTS[rank])


def wishes(preferences: Preferences) -> str:
    return joined(
        preferences.name and TEXTS["named"].format(name=quoted_name(preferences.name)),
        preferences.instructions and TEXTS["wishes"].format(instructions=preferences.instructions),
    )


def request(message: Message, now: datetime, *context: object) -> str:
    """Build the user message: the context, and then the request. `now` is in the author's time zone."""
    words = leading_names(message.text, message.bots)[1]
    return joined(
        *context,
        _setting(message, now),
        quotes(message),
        not words and TEXTS["no_words"],
        fenced("request", words),
    )


def quotes(message: Message) -> str:
    """A step's question is labelled as one, so that later steps can tell what the author's reply refers to."""
    asker, given = TEXTS["hints"]["asker"], (quote for quote in message.quotations if quote.text)
    return joined(*(fenced("quote", quote.text, asker if quote.is_question else quote.author) for quote in given))


def time_told(now: datetime) -> str:
    offset = now.replace(microsecond=0).isoformat()[19:]
    return str(TEXTS["setting"]["now"].format(now=now, zone=now.tzinfo, offset=offset))


def facts(known: Iterable[Fact]) -> str:
    return group("facts", [fenced("fact", fact.text, fact.authors_name) for fact in known])


def results(earlier: Sequence[FinishedStep], *, numbered: bool = False) -> str:
    return group("earlier_results", [result(step, numbered=numbered) for step in earlier])


def result(step: FinishedStep, *, numbered: bool = False) -> str:
    has_number = numbered and step.index >= 0
    source = TEXTS["result_of_step"].format(number=step.index + 1, bot=step.bot) if has_number else step.bot
    return fenced("result", _result(step), source)


def outline(plan: Plan) -> str:
    steps = "\n".join(f"{n}. {step.bot}, round {step.round}: {step.duty}" for n, step in enumerate(plan.steps, 1))
    return joined(TEXTS["outline"].format(plan=plan, steps=steps), plan.saved_as and TEXTS["saved_crews"]["outline"])


def _setting(message: Message, now: datetime) -> str:
    texts, has_waited = TEXTS["setting"], now.timestamp() - message.sent_at > STALE_AFTER_S
    author = quoted_name(message.author.name)
    if message.author.email:
        author = texts["email"].format(name=author, email=quoted_name(message.author.email))
    lines = [time_told(now), texts["author"].format(author=author)]
    if has_waited:
        lines.append(texts["written"].format(then=datetime.fromtimestamp(message.sent_at, now.tzinfo)))
    return fenced("setting", "\n".join(lines))


def _result(step: FinishedStep) -> str:
    """Return an earlier step's result for a prompt. Only a host's can be empty, or need cutting."""
    text = step.text[:MAX_RESULT_CHARS] + TEXTS["cut"] if len(step.text) > MAX_RESULT_CHARS else step.text
    return joined(text, *(TEXTS["files"]["earlier"].format(name=file.name) for file in step.files)) or TEXTS["denied"]
