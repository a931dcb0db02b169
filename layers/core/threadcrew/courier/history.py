"""Brings a conversation's stored history up to what its platform has."""

from collections.abc import Iterator
from itertools import islice

from threadcrew.aws.log import log
from threadcrew.deployment import Deployment
from threadcrew.domain.lines import Line
from threadcrew.domain.messages import Message
from threadcrew.domain.redaction import redact_platform_tokens
from threadcrew.domain.results import CaughtUp
from threadcrew.domain.tasks import Task, task_id
from threadcrew.platforms import PLATFORMS
from threadcrew.platforms.contract import RateLimited
from threadcrew.store import Batch, retrying
from threadcrew.tasks.committing import commit
from threadcrew.tasks.transaction import Transaction

_LINES_A_BATCH = 25


def catch_up(deployment: Deployment, task: Task, count: int) -> CaughtUp:
    """It never waits for a platform: a bot can answer without."""
    store, address, installation = deployment.store, task.address, deployment.installation(task.address)
    if installation is None:
        return CaughtUp(failed=True)
    request = store.envelope(task.id).message
    try:
        fetched = deployment.lookups(installation).history(request, count)
    except Exception as error:
        log.warning("history not read", task=task.id, error=type(error).__name__)
        return CaughtUp(True, error.retry_after_s if isinstance(error, RateLimited) else None)
    known = {line.id: line for line in islice(store.history(address), 3 * count)}
    # A command or a refused request has a task with no steps, and was left out of the history on purpose.
    heard = store.tasks(task_id(each) for each in fetched if each.id not in known)
    left_out = {each.id for each in heard if not each.steps or each.address == address}
    lines = _differences(known, [each for each in fetched if task_id(each) not in left_out], request)
    while some := list(islice(lines, _LINES_A_BATCH)):
        batch = store.batch(deployment.clock())
        for line in some:
            batch.put_line(address, line)
        retrying(batch.commit)

    def note_whole(transaction: Transaction) -> None:
        transaction.update(transaction.conversation(address.conversation).but(is_whole=True))

    commit(deployment, note_whole)
    return CaughtUp(failed=False)


def _differences(known: dict[str, Line], fetched: list[Message], request: Message) -> Iterator[Line]:
    """Where we do not hear everything, this is also how we learn of edits and deletions."""
    lines = {each.id: Line.of(each.but(text=redact_platform_tokens(each.text))) for each in fetched}
    for message in fetched:
        if message.id not in known and not lines[message.id].is_deleted:
            yield lines[message.id].but(stamp=Batch.stamp_of(message))
    if PLATFORMS[request.address.platform].hears_everything or not fetched:
        return
    for id_, line in known.items():
        if id_ and line.order and fetched[0].order <= line.order < request.order:
            new = lines.get(id_)
            if new and new.is_deleted:  # an app may not be shown what a message holds
                continue
            text, attachments = (new.text, new.attachments) if new else (None, ())  # their addresses expire
            if (amended := line.amended(text, line.edited_at, attachments)) != line:
                yield amended
