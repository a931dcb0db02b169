"""Transcribes a task's audio before its next step. The author's own voice notes become part of the request."""

import asyncio
from typing import NamedTuple

from threadcrew.agents.job import Job
from threadcrew.agents.models import audio, prices
from threadcrew.agents.models.request import Cause, ModelFailure
from threadcrew.domain.files.file import File, Unread
from threadcrew.domain.messages.message import MAX_MESSAGE_CHARS
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import TRANSCRIPTION
from threadcrew.domain.task.attempt_results import Decline, Misconfiguration, Outage, Result, Spoken, Transcribed
from threadcrew.domain.text.redaction import redact_platform_tokens
from threadcrew.files import renditions, storage

_SHOWN_CHARS = 1_500


class _Transcribed(NamedTuple):
    file: File
    words: str


async def transcribe(job: Job) -> Result:
    """Transcribe the task's recordings. Each transcript is stored at once, so a retry pays only for the rest."""
    began, settings = job.deployment.clock(), Misconfiguration(job.store.models_changed_at())
    job.deployment.refresh()
    recordings = [file for file in job.task.files if file.rendition and file.rendition.awaits_transcript]
    transcribed: list[_Transcribed] = []
    missing = list(job.task.missing)
    for file in recordings:
        match await _transcribe_file(job, file):
            case _Transcribed() as one:
                transcribed.append(one)
            case Unread() as unread:
                missing.append(unread)
            case ModelFailure(cause=Cause.UNAVAILABLE) as failure:
                return Result(error=failure.reason, outage=Outage(began, failure.retry_after_s))
            case ModelFailure() as failure:
                what = phrase("mend.key" if failure.cause is Cause.BAD_KEY else "mend.name")
                reason = phrase("reason.model_misconfigured", model=TRANSCRIPTION, what=what, reason=failure.reason)
                return Result(error=reason, misconfiguration=settings)
    if job.message.is_only_spoken and not transcribed and missing:
        return Result(decision=Decline(missing[-1].note))
    others = tuple(file for file in job.task.files if file not in recordings)
    return Result(decision=_split_by_speaker(job, transcribed, Transcribed(others, tuple(missing), (), ())))


def _split_by_speaker(job: Job, transcribed: list[_Transcribed], others: Transcribed) -> Transcribed:
    """Add the author's voice notes to the request. Other audio stays an attachment, which gives no orders."""
    spoken, own = [], list[_Transcribed]()
    for message in job.store.tasks.messages_of(job.task):
        voices = {attachment.id for attachment in message.voice_notes}
        said = [each for each in transcribed if each.file.attachment in voices and len(each.words) <= MAX_MESSAGE_CHARS]
        spoken += [Spoken(message.id, message.sent_at, "\n\n".join(each.words for each in said))] if said else []
        own += said
    files = (*others.files, *(each.file for each in transcribed if each not in own))
    return others.replace(
        files=files, spoken=tuple(spoken), shown=tuple(_shown(each, is_own=each in own) for each in transcribed)
    )


def _shown(transcribed: _Transcribed, *, is_own: bool) -> Phrase:
    words = " ".join(transcribed.words[:_SHOWN_CHARS].split()) + ("…" if len(transcribed.words) > _SHOWN_CHARS else "")
    return (
        phrase("heard.voice", words=words) if is_own else phrase("heard.file", name=transcribed.file.name, words=words)
    )


async def _transcribe_file(job: Job, file: File) -> _Transcribed | Unread | ModelFailure:
    """Transcribe one file. A `ModelFailure` means that the endpoint would fail for any audio."""
    assert file.rendition
    deployment, stored = job.deployment, job.store.files.rendition(file.id)
    if stored and stored.text and (kept := storage.content(deployment, job.task, file, stored.text)):
        return _Transcribed(file.replace(rendition=stored), kept.decode())
    if deployment.settings.transcription is None or file.size > audio.LARGEST:
        return Unread(file.name, "size" if deployment.settings.transcription else "unheard")
    if (content := await asyncio.to_thread(storage.content, deployment, job.task, file, file)) is None:
        return Unread(file.name, "unfetched")
    reply = await audio.transcribe(deployment, file.rendition.media_type, content)
    if reply.failure:
        return Unread(file.name, "refused") if reply.failure.cause is Cause.OTHER else reply.failure
    # Most endpoints count no tokens for audio. A minute of speech has about 900 characters, and costs as much.
    job.meter.spend += prices.spend(deployment.settings.transcription, reply.tokens or len(reply.text), 0)
    words = redact_platform_tokens(reply.text)
    if not words:
        return Unread(file.name, "silent")
    return _Transcribed(renditions.with_transcript(deployment, file, words), words)
