"""Stores the files that a bot makes."""

import mimetypes

from threadcrew.deployment import Deployment
from threadcrew.domain.files.file import MAX_FILES, File
from threadcrew.domain.messages.message import Attachment
from threadcrew.domain.task.attempt_results import Result
from threadcrew.domain.task.task import Task
from threadcrew.domain.text.attached_text import detached
from threadcrew.domain.text.protocol import strip_protocol
from threadcrew.domain.text.redaction import redact
from threadcrew.files.storage import keep


def made_by(task: Task, number: str, name: str) -> File:
    """The record for a file that the task's current attempt makes, before its content is stored."""
    guessed, compression = mimetypes.guess_type(f"/{name}", strict=False)
    media_type = guessed if guessed and not compression else "application/octet-stream"
    attachment = Attachment(_prefix(task) + number, redact(name), media_type)
    return File.of(attachment, *dict.fromkeys((task.outlet.conversation, task.address.conversation)))


def is_made_by(task: Task, file: File) -> bool:
    return file.attachment.startswith(_prefix(task))


def with_written_files(deployment: Deployment, task: Task, result: Result) -> Result:
    """Turns the `<attach>` blocks in a result's text into stored files."""
    if result.error or result.fault or result.peer or "<attach " not in result.text:
        return result
    text, written = detached(strip_protocol(result.text), MAX_FILES - len(result.files))
    if text and strip_protocol(text) != text:  # or a tag after a leading file would be read as the reply's start
        text = f"\N{ZERO WIDTH SPACE}{text}"
    files = (
        keep(deployment, made_by(task, f"written-{number}", name), [redact(content).encode()])
        for number, (name, content) in enumerate(written)
    )
    return result.replace(text=text, files=(*result.files, *files))


def _prefix(task: Task) -> str:
    return f"{task.id}-{task.attempts}-"
