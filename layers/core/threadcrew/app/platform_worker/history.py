"""Brings a conversation's stored history up to what its platform has."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice, takewhile

from threadcrew import platforms
from threadcrew.deployment import Deployment
from threadcrew.domain.messages.inbound import InboundMessage
from threadcrew.domain.messages.lines import LONGEST_PAGE, MOST_CAUGHT_UP, Line
from threadcrew.domain.messages.message import Address, Message
from threadcrew.domain.messages.routing import NOT_A_BOT
from threadcrew.domain.messages.tombstones import Tombstone
from threadcrew.domain.people.installations import Installation
from threadcrew.domain.task.attempt_results import CaughtUp
from threadcrew.domain.task.effects import Signal
from threadcrew.domain.task.task import Task, task_id
from threadcrew.domain.text.redaction import redact_platform_tokens
from threadcrew.intake import reception
from threadcrew.log import log
from threadcrew.platforms.contract import RateLimited
from threadcrew.prompts.history import words_of
from threadcrew.store import Batch, Store
from threadcrew.tasks.commits import commit
from threadcrew.tasks.eraser import Eraser, follow_edit
from threadcrew.tasks.transaction import Transaction

_LINES_A_BATCH = 25
_MOST_CONFIRMED = 5
"""Each deletion is confirmed by calls of its own, which count against the platform's rate limit."""


def catch_up(deployment: Deployment, task: Task, count: int) -> CaughtUp:
    """Fetches a conversation's history. It does not wait out a rate limit, since a bot can answer without.

    Where a room hides its history from some readers, it adds no message, and only follows edits and deletions. It adds
    none to a direct chat that is read for its edits either: a message that we lack there has expired or been erased.
    """
    store, address, installation = deployment.store, task.address, deployment.installation(task.address)
    if installation is None:
        return CaughtUp(failed=True)
    request, count = store.tasks.request_of(task), min(max(count, LONGEST_PAGE), MOST_CAUGHT_UP)
    known, platform = _known(store, address, count), platforms.PLATFORMS[address.platform]
    is_direct = not address.thread and platform.is_direct_chat(address.room, task.author.id)
    is_for_edits = is_direct and not platform.reports_edits
    try:
        lookups = deployment.lookups(installation)
        fetched = lookups.history(request, count)
        if address.thread and count < MOST_CAUGHT_UP and _may_be_cut(fetched, count) and fetched[1].id not in known:
            fetched = lookups.history(request, count := MOST_CAUGHT_UP)
            known = _known(store, address, count)
        lacking = _lacking(store, address, [each for each in fetched if each.id not in known and not is_for_edits])
        is_hidden = bool(lacking) and lookups.hides_history(address)
    except Exception as error:
        log.warning("history not read", task=task.id, error=type(error).__name__)
        return CaughtUp(True, error.retry_after_s if isinstance(error, RateLimited) else None)
    wanted = {*known} if is_hidden else {*known, *lacking}
    misses_events = not platform.hears_everything
    misses_edits = misses_events or not platform.reports_edits
    lines = chain(
        _differences(known, [each for each in fetched if each.id in wanted], with_edits=misses_edits),
        _deleted(deployment, installation, known, fetched, request) if misses_events else (),
    )
    while some := list(islice(lines, _LINES_A_BATCH)):
        commit(deployment, partial(_store, address=address, lines=some, known=known))
    if is_hidden:
        return CaughtUp(failed=True, is_hidden=True)

    def note_whole(transaction: Transaction) -> None:
        conversation = transaction.conversation(address.conversation)
        lacks_older = len(fetched) >= count if count == MOST_CAUGHT_UP else conversation.lacks_older
        is_followed = conversation.partner is not None  # intake keeps no talk where only a trigger has asked
        transaction.update(conversation.replace(is_whole=is_followed, lacks_older=lacks_older))

    commit(deployment, note_whole)
    return CaughtUp(failed=False)


def _known(store: Store, address: Address, count: int) -> dict[str, Line]:
    """The lines that `count` messages could be among, and the first one, which is fetched with any number."""
    newest = list(islice(store.history.newest_first(address), 2 * count))
    first = islice(store.history.oldest_first(address), 1 if len(newest) == 2 * count else 0)
    return {line.id: line for line in (*newest, *first)}


def _lacking(store: Store, address: Address, unknown: list[Message]) -> set[str]:
    """The ids of the messages to add. A command or a refused request, whose task has no steps, stays left out."""
    tasks = store.tasks.many(map(task_id, unknown))
    left_out = {each.id for each in tasks if not each.steps or each.address == address}
    return {each.id for each in unknown if task_id(each) not in left_out}


def _may_be_cut(fetched: list[Message], count: int) -> bool:
    """Whether a page may be cut. Our own posts count towards its size, but are left out of `fetched`."""
    return len(fetched) > count // 2


def _store(transaction: Transaction, address: Address, lines: list[Line], known: dict[str, Line]) -> None:
    """Stores lines. A deletion or an edit leaves a tombstone, and a file's new address does not outdate a summary."""
    now = transaction.now
    reworded = [line for line in lines if line.id not in known or words_of(line) != words_of(known[line.id])]
    for line in (each for each in lines if each.id in known):
        tombstone = Tombstone(address, line.id, line.written_at, now, line.owner, due_at=now)
        if line.is_deleted:
            eraser = Eraser(transaction, tombstone)
            eraser.add_files(address, known[line.id].attachments)
            eraser.save()
        else:
            follow_edit(transaction, tombstone.replace(edited_at=now), known[line.id], line)
    if reworded:
        transaction.amend(address, reworded)
    transaction.also(lambda batch: batch.put_lines(address, [line for line in lines if line not in reworded]))


def _differences(known: dict[str, Line], fetched: list[Message], *, with_edits: bool) -> Iterator[Line]:
    """The lines that we lack, and those that have been edited. The addresses of files expire, and are renewed too."""
    for message in fetched:
        new, line = Line.of(message.with_texts(redact_platform_tokens)), known.get(message.id)
        if new.is_deleted:  # an app may not be shown what a message holds
            continue
        if line is None:
            yield new.replace(stamp=Batch.stamp_of(message))
        elif with_edits and (amended := line.amended(new.text, line.edited_at, new.attachments)) != line:
            yield amended


def _missing(known: dict[str, Line], fetched: list[Message], request: Message) -> list[Line]:
    """The lines that were not fetched, though an older message was. The newest comes first.

    A native command and a schedule's run are left out: they are no messages, so their lines have no id.
    """
    ids = {each.id for each in fetched}
    lines = [
        line
        for line in known.values()
        if line.id and line.id not in ids and not line.is_deleted
        if fetched and line.order and fetched[0].order <= line.order < request.order
    ]
    return sorted(lines, key=lambda line: line.order or "", reverse=True)


def _deleted(
    deployment: Deployment, installation: Installation, known: dict[str, Line], fetched: list[Message], request: Message
) -> Iterator[Line]:
    """The emptied lines of messages whose deletion the platform confirms. Any other waits for the next catch-up.

    That a message was not fetched proves nothing: the page may have been cut, or the message not decoded.
    """
    app = deployment.app(installation.app)
    assert app, "an installation belongs to an app"
    deletions = platforms.deletions(installation.platform, app, deployment.credentials(installation.app, installation))
    # A thread's first message is fetched even if those after it are not.
    page = fetched[1:] if request.address.thread else fetched
    for line in _missing(known, fetched, request)[:_MOST_CONFIRMED]:
        try:
            is_deleted = deletions.is_deleted(request.address, line.id)
        except Exception as error:
            log.warning("deletion not confirmed", installation=installation.key, error=type(error).__name__)
            return
        if is_deleted:
            yield line.amended(None, line.edited_at, ())
        elif page and (line.order or "") < page[0].order:
            return  # the page was cut here, which explains all older lines too


def recover_follow_ups(deployment: Deployment, task: Task, send: Callable[[Iterable[Signal]], None]) -> None:
    """Receives the follow-ups that overtook a thread's first request, which intake dropped as not for us.

    It is safe to repeat, even beside their own events, since a message has one task. A failure holds up no request.
    """
    try:
        for message in _follow_ups(deployment, task):
            if deployment.store.tasks.get(task_id(message)) is None:
                send(reception.receive(deployment, InboundMessage(message, addressed=False)).signals)
    except Exception as error:
        log.warning("follow-ups not read", task=task.id, error=type(error).__name__)  # its words could hold a token


def _follow_ups(deployment: Deployment, task: Task) -> list[Message]:
    """Returns what the author has written since the request, up to anyone else's first message."""
    if (installation := deployment.installation(task.address)) is None:
        return []
    lookups, request = deployment.lookups(installation), deployment.store.tasks.request_of(task)
    conversation = deployment.store.conversations.get(task.address.conversation)
    thread = lookups.history(request.replace(id=lookups.id_at(deployment.clock())), LONGEST_PAGE)
    later = (each for each in thread if each.order > task.order and not each.author.is_app)
    return [each for each in takewhile(conversation.invites, later) if not _is_for_another(each)]


def _is_for_another(message: Message) -> bool:
    """Whether it opens with a mention of someone else."""
    return any(message.text.startswith(NOT_A_BOT + each.label) for each in message.mentions if each.kind == "person")
