"""The texts that people gave a step, as opposed to those that a model wrote."""

from collections.abc import Iterator
from itertools import islice

from threadcrew.agents.context import window
from threadcrew.agents.context.messages import MOST_SEARCHED
from threadcrew.deployment import Deployment
from threadcrew.domain.files.file import MAX_FILES, File
from threadcrew.domain.messages.message import Message
from threadcrew.domain.task.task import Task
from threadcrew.files import storage
from threadcrew.tasks import bot_resolution

_MOST_FILES = 3 * MAX_FILES


def texts(deployment: Deployment, task: Task, message: Message) -> Iterator[str]:
    """Yield the texts lazily. A bot's answer contributes only the source URLs that its tools returned."""
    store, address = deployment.store, task.address
    yield message.text
    for quote in message.quotations:
        if not (quote.message_id and store.conversations.posted(address, quote.message_id)):
            yield quote.text
    yield from (fact.text for fact in bot_resolution.facts(store, task))
    yield from (url for step in store.tasks.finished_steps(task.id) for url in step.sources)
    files, made = list(message.all_attachments), set[str]()
    lines = islice(store.history.newest_first(address), MOST_SEARCHED) if task.sees_conversation else ()
    for line in filter(window.visible_to(task, message), lines):
        if line.order is None:
            made.update(each.id for each in line.files)
            yield from line.sources
        else:
            files += line.files
            yield from (line.text, line.spoken, *(quote.text for quote in line.forwards))
    for attachment in islice((each for each in dict.fromkeys(files) if each.id not in made), _MOST_FILES):
        given = next((file for file in task.files if file.attachment == attachment.id), None)
        found = given or storage.readable(store, task, File.of(attachment, address.conversation).id)
        yield _text_of(deployment, task, found)


def _text_of(deployment: Deployment, task: Task, file: File | None) -> str:
    rendition = file and (file.rendition or deployment.store.files.rendition(file.id))
    content = file and rendition and rendition.text and storage.content(deployment, task, file, rendition.text)
    return content.decode(errors="replace") if content else ""
