"""Brings a conversation's stored history up to what its platform has."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from threadcrew.deployment import Deployment
from threadcrew.domain.lines import LONGEST_PAGE, MOST_CAUGHT_UP, Line
from threadcrew.domain.messages import Address, Message
from threadcrew.domain.redaction import redact_platform_tokens
from threadcrew.domain.results import CaughtUp
from threadcrew.domain.tasks import Task, task_id
from threadcrew.domain.tombstones import Tombstone
from threadcrew.log import log
from threadcrew.platforms import PLATFORMS
from threadcrew.platforms.contract import RateLimited
from threadcrew.prompts.history import words_of
from threadcrew.store import Batch, Store
from threadcrew.tasks.committing import commit
from threadcrew.tasks.erasing import Eraser
from threadcrew.tasks.transaction import Transaction

_LINES_A_BATCH = 25


def catch_up(deployment: Deployment, task: Task, count: int) -> CaughtUp:
    """It never waits for a platform: a bot can answer without."""
    store, address, installation = deployment.store, task.address, deployment.installation(task.address)
    if installation is None:
        return CaughtUp(failed=True)
    request, count = store.request_of(task), min(max(count, LONGEST_PAGE), MOST_CAUGHT_UP)
    known = _known(store, address, count)
    try:
        fetched = deployment.lookups(installation).history(request, count)
        if address.thread and count < MOST_CAUGHT_UP and _may_be_cut(fetched, count) and fetched[1].id not in known:
            fetched = deployment.lookups(installation).history(request, count := MOST_CAUGHT_UP)
            known = _known(store, address, count)
    except Exception as error:
        log.warning("history not read", task=task.id, error=type(error).__name__)
        return CaughtUp(True, error.retry_after_s if isinstance(error, RateLimited) else None)
    # A command or a refused request has a task with no steps, and was left out of the history on purpose.
    heard = store.tasks(task_id(each) for each in fetched if each.id not in known)
    left_out = {each.id for each in heard if not each.steps or each.address == address}
    is_short = len(known) + len(fetched) < count
    lines = _differences(known, [each for each in fetched if task_id(each) not in left_out], request, is_short=is_short)
    while some := list(islice(lines, _LINES_A_BATCH)):
        commit(deployment, partial(_store, address=address, lines=some, known=known))

    def note_whole(transaction: Transaction) -> None:
        conversation = transaction.conversation(address.conversation)
        lacks_older = len(fetched) >= count if count == MOST_CAUGHT_UP else conversation.lacks_older
        transaction.update(conversation.but(is_whole=True, lacks_older=lacks_older))

    commit(deployment, note_whole)
    return CaughtUp(failed=False)


def _known(store: Store, address: Address, count: int) -> dict[str, Line]:
    """The lines that `count` messages could be among, and the first one, which is fetched with any number."""
    newest = list(islice(store.history.newest_first(address), 2 * count))
    first = islice(store.history.oldest_first(address), 1 if len(newest) == 2 * count else 0)
    return {line.id: line for line in (*newest, *first)}


def _may_be_cut(fetched: list[Message], count: int) -> bool:
    """Our own posts count too, and are not among those that were fetched."""
    return len(fetched) > count // 2


def _store(transaction: Transaction, address: Address, lines: list[Line], known: dict[str, Line]) -> None:
    """A file's new address changes nothing that a summary could say. A deletion leaves a tombstone."""
    now = transaction.now
    reworded = [line for line in lines if line.id not in known or words_of(line) != words_of(known[line.id])]
    for line in (each for each in reworded if each.is_deleted):
        eraser = Eraser(transaction, Tombstone(address, line.id, line.written_at, now, line.owner, due_at=now))
        eraser.add_files(address, known[line.id].attachments)
        eraser.save()
    if reworded:
        transaction.amend(address, reworded)
    transaction.also(lambda batch: batch.put_lines(address, [line for line in lines if line not in reworded]))


def _differences(known: dict[str, Line], fetched: list[Message], request: Message, *, is_short: bool) -> Iterator[Line]:
    """Where we do not hear everything, this is also how we learn of edits and deletions."""
    lines = {each.id: Line.of(each.with_texts(redact_platform_tokens)) for each in fetched}
    for message in fetched:
        if message.id not in known and not lines[message.id].is_deleted:
            yield lines[message.id].but(stamp=Batch.stamp_of(message))
    if PLATFORMS[request.address.platform].hears_everything or not fetched:
        return
    # A thread's first message is fetched even if those after it are not.
    since = fetched[0 if is_short or not request.address.thread else min(1, len(fetched) - 1)].order
    for id_, line in known.items():
        if id_ and line.order and (since <= line.order < request.order or id_ in lines):
            new = lines.get(id_)
            if new and new.is_deleted:  # an app may not be shown what a message holds
                continue
            text, attachments = (new.text, new.attachments) if new else (None, ())  # their addresses expire
            if (amended := line.amended(text, line.edited_at, attachments)) != line:
                yield amended
