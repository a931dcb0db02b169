"""What the room and the bot are told of a storm."""

from collections.abc import Iterable

from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.text.redaction import redact, redact_platform_tokens
from threadcrew.domain.triggers.excerpts import MAX_EXCERPT_CHARS, excerpt
from threadcrew.domain.triggers.gathering import MOST_SHOWN, Storm
from threadcrew.prompts.texts import TEXTS
from threadcrew.store import Store

_LONGEST_SAMPLE = MAX_EXCERPT_CHARS // (MOST_SHOWN + 2)
_QUOTED_CHARS = 1_400
"""The most characters of events that a loop's notice quotes, so that it fits one post on every platform."""


def echo(trigger: str, storm: Storm) -> Phrase:
    counts = {"total": storm.count + storm.earlier, "count": storm.count, "earlier": storm.earlier}
    return phrase("storm.after_others" if storm.earlier else "storm.gathered", name=trigger, **counts)


def text(store: Store, trigger: str, storm: Storm) -> str:
    """The counts and a few of the events. It says what it leaves out (guarantee 9)."""
    words = TEXTS["storms"]
    bodies = [body for _, body in _samples(store, trigger, storm.readable)]
    seconds, hidden = round(storm.last_at - storm.began_at), storm.count - len(bodies)
    lines = [words["counts"].format(count=storm.count, seconds=seconds, shown=len(bodies), hidden=hidden)]
    if storm.earlier:
        lines.append(words["earlier"].format(count=storm.earlier))
    if storm.keys:
        lines += [words["key"].format(key=key, count=count) for key, count in storm.keys.items()]
        if others := storm.count - sum(storm.keys.values()):
            lines.append(words["other_keys"].format(count=others))
    lines += [words["event"].format(body=excerpt(body, _LONGEST_SAMPLE)) for body in bodies]
    return "\n".join(lines)


def quoting(store: Store, trigger: str, storm: Storm, notice: Phrase) -> Phrase:
    """Adds the events that a chain holds to a notice, since they may be genuine. The whole room reads it."""
    if not (samples := _samples(store, trigger, (each for each in storm.shown if each not in storm.private))):
        return notice
    most = _QUOTED_CHARS // len(samples)
    texts = ((f"{key}: {body}" if key else body)[:MAX_EXCERPT_CHARS] for key, body in samples)
    lines = [" ".join(redact(redact_platform_tokens(each)).split()) for each in texts]
    quoted = "\n".join(line if len(line) <= most else f"{line[:most]}…" for line in lines)
    return phrase("storm.loop_quoted", notice=notice, shown=len(lines), events=quoted)


def _samples(store: Store, trigger: str, ids: Iterable[str]) -> list[tuple[str, str]]:
    """The keys and bodies of those events whose bodies are still stored."""
    events = filter(None, (store.events.get(trigger, id_) for id_ in ids))
    return [(event.key, body) for event in events if (body := store.events.body(event)) is not None]
