"""Fetches and converts what a task's next step has to see. It is an attempt like a bot's, with a lease and retries."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from threadcrew.agents.context.files import earlier_files
from threadcrew.app.platform_worker import history
from threadcrew.app.platform_worker.history import catch_up
from threadcrew.deployment import Deployment
from threadcrew.domain.files.file import MAX_FILES, File, Unread, named_in
from threadcrew.domain.messages.lines import LONGEST_PAGE, MOST_CAUGHT_UP
from threadcrew.domain.messages.message import Attachment, Message
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task.attempt_results import Decline, Gathered, Reauthorized, Result
from threadcrew.domain.task.effects import Signal
from threadcrew.domain.task.task import Needs, Task
from threadcrew.features.federation import file_copies, file_fetches
from threadcrew.files import renditions, storage
from threadcrew.intake import authorization
from threadcrew.log import cause_of, log
from threadcrew.platforms import PLATFORMS
from threadcrew.platforms.contract import Refused
from threadcrew.store import Store

_MOST_FILES = 3 * MAX_FILES


class _Abandoned(Exception):
    pass


def gather(
    deployment: Deployment, task: Task, abandoned: threading.Event, send: Callable[[Iterable[Signal]], None]
) -> Result:
    store, needs = deployment.store, task.needs or Needs()
    if needs.author:
        return _reauthorize(deployment, task)
    if needs.from_peer:
        return _from_peer(deployment, task)
    message, can_transcribe = store.tasks.request_of(task), deployment.settings.transcription is not None
    if needs.follow_ups:
        history.recover_follow_ups(deployment, task, send)
    if message.is_only_spoken and not (can_transcribe or needs.made_files):
        return Result(decision=Decline(Unread(message.attachments[0].name, "unheard").note))
    count = LONGEST_PAGE if store.conversations.get(task.address.conversation).is_whole else MOST_CAUGHT_UP
    caught = catch_up(deployment, task, count) if needs.history else None
    why_not = caught.note(PLATFORMS[task.address.platform].title) if caught else None
    wanted = [] if needs.made_files else _referenced(store, task, message, needs)
    given = {file.attachment for file in task.files}  # a burst that a host has not claimed is gathered again
    wanted = [each for each in wanted if not (each.is_voice and each.id in given)]
    try:
        fetched = [_fetch(deployment, task, attachment, abandoned) for attachment in wanted[:_MOST_FILES]]
        for made in storage.for_step(store, task):
            if storage.readable(store, task, made.id):
                renditions.rendered(deployment, made)
    except Exception as error:
        log.warning("file not fetched", task=task.id, error=cause_of(error))
        return Result(error=phrase("reason.fetch_failed", detail=type(error).__name__))
    files = [each for each in fetched if isinstance(each, File)]
    missing = [each for each in fetched if isinstance(each, Unread)]
    if message.is_only_spoken and wanted and not files:
        return Result(decision=Decline(missing[0].note))
    missing += [Unread(attachment.name, "size") for attachment in wanted[_MOST_FILES:]]
    gathered = _gathered(deployment, task, files, missing)
    return Result(decision=gathered.replace(has_caught_up=needs.history and not why_not, why_not=why_not))


def _gathered(deployment: Deployment, task: Task, files: Sequence[File], missing: Sequence[Unread]) -> Gathered:
    has_audio = any(file.rendition and file.rendition.awaits_transcript for file in files)
    every_file, all_missing = dict.fromkeys((*task.files, *files)), dict.fromkeys((*task.missing, *missing))
    can_transcribe = deployment.settings.transcription is not None
    return Gathered(tuple(every_file), tuple(all_missing), has_audio=can_transcribe and has_audio)


def _from_peer(deployment: Deployment, task: Task) -> Result:
    try:
        if task.draft:
            return file_fetches.result_with_files(deployment, task, task.draft)
        fetched = list(file_fetches.of_the_call(deployment, task))
    except ConnectionError:
        return Result(error=phrase("reason.fetch_failed", detail="ConnectionError"))
    files = [renditions.rendered(deployment, each) for each in fetched if isinstance(each, File)]
    return Result(decision=_gathered(deployment, task, files, [each for each in fetched if isinstance(each, Unread)]))


def _reauthorize(deployment: Deployment, task: Task) -> Result:
    found = authorization.of_task(deployment, task)
    if found is None:
        return Result(decision=Reauthorized(task.author, phrase("reason.author_left")))
    if found.objection and found.failure:
        return Result(error=phrase("reason.author_unknown"))
    author = found.author.replace(time_zone=found.author.time_zone or task.author.time_zone)
    return Result(decision=Reauthorized(author, found.objection and phrase("reason.removed")))


def fetch_earlier(deployment: Deployment, task: Task, attachment_id: str) -> Gathered:
    """Fetches an earlier file for the file tool. The result is empty if the step may see no such file."""
    known = earlier_files(deployment.store, task, deployment.store.tasks.request_of(task))
    if (attachment := next((each for each in known if each.id == attachment_id), None)) is None:
        return Gathered()
    fetched = _fetch(deployment, task, attachment, threading.Event())
    return Gathered(files=(fetched,)) if isinstance(fetched, File) else Gathered(missing=(fetched,))


def _referenced(store: Store, task: Task, message: Message, needs: Needs) -> list[Attachment]:
    """The files that the request is about. A bot opens any other by itself."""
    own = list(message.all_attachments)
    newest = islice(store.history.newest_first(task.address), MOST_CAUGHT_UP)
    with_files = [line for line in newest if line.files and line.precedes(message)]
    names = {attachment.name.lower() for attachment in own}
    own += (each for each in named_in(message.text, with_files) if each.name.lower() not in names)
    # To begin under a message that has files is to quote it.
    root = next((line for line in with_files if needs.history and line.id == message.address.thread), None)
    return own or (list(root.files) if root and len(with_files) == 1 else [])


def _fetch(deployment: Deployment, task: Task, attachment: Attachment, abandoned: threading.Event) -> File | Unread:
    kept = storage.readable(deployment.store, task, File.of(attachment, task.address.conversation).id)
    file = (
        kept
        or file_copies.of_a_guest(deployment, task, attachment)
        or _download(deployment, task, attachment, abandoned)
    )
    if isinstance(file, Unread):
        return file
    return renditions.as_recording(file) if attachment.is_voice else renditions.rendered(deployment, file)


def _download(deployment: Deployment, task: Task, attachment: Attachment, abandoned: threading.Event) -> File | Unread:
    reader, installation = task.address.conversation, deployment.installation(task.address)
    if not (attachment.source and installation):
        return Unread(attachment.name, "unfetched" if attachment.size else "type")

    def until_abandoned(chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            if abandoned.is_set():
                raise _Abandoned
            yield chunk

    try:
        if attachment.size > PLATFORMS[task.address.platform].largest_download:
            raise storage.TooLarge
        described, chunks = deployment.lookups(installation).download(attachment)
        return storage.keep(deployment, File.of(described, reader), until_abandoned(chunks))
    except storage.TooLarge:
        return Unread(attachment.name, "size")
    except Refused as refusal:
        log.warning("file refused", task=task.id, reason=str(refusal))
        return Unread(attachment.name, "unfetched")
