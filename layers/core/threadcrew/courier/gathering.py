"""Fetches what a task's next step has to see. It is an attempt like a bot's, with a lease and retries."""

import threading
from collections.abc import Iterator

from threadcrew.aws.log import log
from threadcrew.courier.history import catch_up
from threadcrew.deployment import Deployment
from threadcrew.domain.files import MAX_FILES, File, Unread, named_in
from threadcrew.domain.lines import MAX_EARLIER_MESSAGES, Line
from threadcrew.domain.messages import Attachment, Message
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.results import Decline, Gathered, Result
from threadcrew.domain.tasks import Needs, Task
from threadcrew.files import keeping
from threadcrew.platforms import PLATFORMS
from threadcrew.platforms.contract import Refused


class _Abandoned(Exception):
    pass


def gather(deployment: Deployment, task: Task, abandoned: threading.Event) -> Result:
    needs, message = task.needs or Needs(), deployment.store.envelope(task.id).message
    caught = catch_up(deployment, task, MAX_EARLIER_MESSAGES) if needs.history else None
    why_not = caught.note(PLATFORMS[task.address.platform].title) if caught else None
    lines = [line for line in deployment.store.recent_lines(task.address) if line.precedes(message)]
    meant = _meant(message, lines, needs)
    if isinstance(meant, Phrase):
        return Result(decision=Decline(meant))
    try:
        fetched = [_fetch(deployment, task, attachment, abandoned) for attachment in meant[: 3 * MAX_FILES]]
    except Exception as error:
        log.warning("file not fetched", task=task.id, error=type(error).__name__)  # its words could hold a token
        return Result(error=phrase("reason.fetch_failed", detail=type(error).__name__))
    files = tuple(each for each in fetched if isinstance(each, File))
    missing = [each for each in fetched if isinstance(each, Unread)]
    missing += [Unread(attachment.name, "size") for attachment in meant[3 * MAX_FILES :]]
    return Result(decision=Gathered(files, tuple(missing), needs.history and not why_not, why_not))


def _meant(message: Message, lines: list[Line], needs: Needs) -> list[Attachment] | Phrase:
    """The files that the request is about, or the question that would settle it."""
    own = list(message.all_attachments)
    with_files = [line for line in lines if line.attachments]
    if needs.earlier_files:
        return own + list(with_files[0].attachments) if len(with_files) == 1 else _which(with_files)
    for name, alike in named_in(message.text, lines).items():
        if all(attachment.name.lower() != name for attachment in own):
            if len(alike) > 1 and any(each.source for each in alike):  # of what bots have made, the newest is meant
                return phrase("refusal.which_file", files=tuple(phrase("task.file", name=each.name) for each in alike))
            own.append(alike[0])
    # To begin under a message that has files is to quote it.
    root = next((line for line in with_files if needs.history and line.id == message.address.thread), None)
    return own or (list(root.attachments) if root and len(with_files) == 1 else [])


def _which(lines: list[Line]) -> Phrase:
    names = [attachment.name for line in lines for attachment in line.attachments][:MAX_FILES]
    return phrase("refusal.which_file", files=tuple(phrase("task.file", name=name) for name in names))


def _fetch(deployment: Deployment, task: Task, attachment: Attachment, abandoned: threading.Event) -> File | Unread:
    reader, installation = task.address.conversation, deployment.installation(task.address)
    if kept := keeping.readable(deployment.store, task, File.of(attachment, reader).id):
        return kept
    if not (attachment.source and installation):
        return Unread(attachment.name, "unfetched" if attachment.size else "type")

    def until_abandoned(chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            if abandoned.is_set():
                raise _Abandoned
            yield chunk

    try:
        if attachment.size > PLATFORMS[task.address.platform].largest_download:
            raise keeping.TooLarge
        described, chunks = deployment.lookups(installation).download(attachment)
        return keeping.keep(deployment, File.of(described, reader), until_abandoned(chunks))
    except keeping.TooLarge:
        return Unread(attachment.name, "size")
    except Refused as refusal:
        log.warning("file refused", task=task.id, reason=str(refusal))
        return Unread(attachment.name, "unfetched")
