"""Brings a conversation's summary up to date. No answer waits for this."""

from datetime import tzinfo
from functools import partial
from itertools import takewhile
from zoneinfo import ZoneInfo

from threadcrew.agents.context import window
from threadcrew.agents.models.failover import session_with
from threadcrew.agents.models.request import Asker, Prompt
from threadcrew.deployment import Deployment
from threadcrew.domain.messages.lines import Line
from threadcrew.domain.messages.summaries import Commission, Summary
from threadcrew.domain.phrases import Phrase
from threadcrew.domain.text.protocol import strip_protocol
from threadcrew.log import log
from threadcrew.prompts.fences import fenced, joined
from threadcrew.prompts.history import History
from threadcrew.prompts.texts import TEXTS
from threadcrew.prompts.truncation import cut
from threadcrew.tasks.commits import commit
from threadcrew.tasks.transaction import Transaction

_WORDS = TEXTS["summariser"]
_MOST_PORTIONS = 25
"""The most portions in one run, each the size of a prompt's history. A longer backlog loses its oldest part."""
_CHARS_A_WORD = 7
_LONGEST = 16_000
_DAY_S = 24 * 3600


async def bring_up_to_date(deployment: Deployment, models: Asker, summary: Summary, commission: Commission) -> None:
    """Extend and store the summary portion by portion. If the model fails, the summary stays due."""
    backlog, has_gap = _backlog(deployment, summary, commission.capacity)
    zone = ZoneInfo(deployment.settings.time_zone)
    session = session_with(deployment, models, deployment.settings.model_name(commission.model))
    while backlog and not isinstance(session, Phrase):
        portion = window.fitting(backlog, commission.capacity)[0] or backlog[:1]
        reply = await session.ask(_prompt(summary, portion, commission.capacity, zone, has_gap=has_gap))
        if reply.failure or not (text := strip_protocol(reply.text)):
            return log.warning("summary not written", conversation=summary.address.conversation)
        text = cut(text, _longest(commission.capacity))
        extended = summary.replace(text=text, through=portion[-1].stamp, since=summary.since or portion[0].stored_at)
        extended = extended.replace(lacks_older=summary.lacks_older or has_gap)
        if not commit(deployment, partial(_replace, old=summary, new=extended, read=portion))[0]:
            return None
        summary, backlog, has_gap = extended, backlog[len(portion) :], False
    return commit(deployment, partial(_finish, summary=summary))[0]


def _backlog(deployment: Deployment, summary: Summary, capacity: int) -> tuple[list[Line], bool]:
    """Return the lines that the summary has yet to cover, oldest first, and whether any were left out.

    The newest messages, up to a third of the capacity, are not summarised. With retention, a new summary skips the
    oldest quarter of the period, or it would be deleted with those messages and written again every day.
    """
    days = deployment.settings.retention.messages_days
    since = deployment.clock() - days * _DAY_S * 3 / 4 if days and not summary.through else 0
    lines = deployment.store.history.newest_first(summary.address)
    news = takewhile(lambda line: line.stamp > summary.through, lines)
    within_reach, beyond = window.fitting(filter(_counts, news), capacity * _MOST_PORTIONS)
    uncovered = [line for line in within_reach if line.stored_at > since]
    kept = window.fitting(uncovered, capacity // 3)[0]
    return uncovered[len(kept) :][::-1], beyond is not None or len(uncovered) < len(within_reach)


def _counts(line: Line) -> bool:
    """Whether to summarise a line. Steps are left out, since a chain must not see another crew's in the summary."""
    return not (line.is_deleted or line.is_step)


def _prompt(summary: Summary, portion: list[Line], capacity: int, zone: tzinfo, *, has_gap: bool) -> Prompt:
    lines = (line if window.size_of(line) <= capacity else window.shortened(line, capacity) for line in portion)
    request = _WORDS["request"].format(words=_longest(capacity) // _CHARS_A_WORD)
    material = (
        summary.text and fenced("summary", summary.text),
        has_gap and _WORDS["gap"],
        History(tuple(lines), zone).text,
    )
    return Prompt(_WORDS["system"], joined(*material, fenced("request", request)))


def _longest(capacity: int) -> int:
    return min(capacity // 6, _LONGEST)


def _replace(transaction: Transaction, old: Summary, new: Summary, read: list[Line]) -> bool:
    """Store the new summary. Return False if another run was quicker, or a message has changed meanwhile.

    An edit after these reads raises the summary's version, so optimistic locking makes this transaction run again.
    """
    history = transaction.store.history
    stored = history.summary(old.address)
    lines = takewhile(lambda line: line.stamp >= read[0].stamp, history.newest_first(old.address, new.through))
    is_unchanged = History(tuple(filter(_counts, lines))[::-1]).text == History(tuple(read)).text
    if stored.commission is None or (stored.text, stored.through) != (old.text, old.through):
        return False
    changed = stored.replace(text=new.text, through=new.through, since=new.since, lacks_older=new.lacks_older)
    due_again = stored.replace(due_at=stored.due_at and transaction.now)
    transaction.also(lambda batch: batch.put_summary(changed if is_unchanged else due_again))
    return is_unchanged


def _finish(transaction: Transaction, summary: Summary) -> None:
    stored = transaction.store.history.summary(summary.address)
    if stored.due_at and stored.through == summary.through:
        transaction.also(lambda batch: batch.put_summary(stored.replace(due_at=None, tries=0)))
