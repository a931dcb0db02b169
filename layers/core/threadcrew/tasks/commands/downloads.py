"""The button under a file that its platform did not take. Whoever presses it in that room gets a link in private."""

import secrets

from threadcrew.domain.files.file import LINK_LASTS_S, LINK_PATH, File, Link
from threadcrew.domain.messages.posts import EphemeralMessage, Notice
from threadcrew.domain.people.codes import digest
from threadcrew.domain.phrases import Refusal, phrase
from threadcrew.domain.task.attempt_results import Command
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.task import Task
from threadcrew.platforms import PLATFORMS, as_task_room
from threadcrew.tasks import direct_notices
from threadcrew.tasks.transaction import Transaction


def give_link(transaction: Transaction, asker: Task, command: Command) -> Change:
    """The platform vouches for where the button was pressed, and not for the file that its value names."""
    address, file = asker.address, transaction.store.files.get(command.text)
    # On Slack, a post that has got replies names itself as its thread.
    if file is None or {address.conversation, as_task_room(address).conversation}.isdisjoint(file.readers):
        raise Refusal("file_gone")
    url = _new_link(transaction, file)
    words = phrase("download.link", name=file.name, minutes=LINK_LASTS_S // 60)
    link = Notice(words.replace(sealed={"url": transaction.encrypt(url, "post")}))
    platform = PLATFORMS[address.platform]
    if platform.uploads_on_consent and asker.press is not None:
        return change(asker, EphemeralMessage(link.phrase, asker.author.id, asker.press, file))
    if platform.has_ephemeral_links:
        return change(asker, link)
    transaction.send(direct_notices.for_person(address, asker.author.id, link.phrase))
    return change(asker, Notice(phrase("download.in_direct_chat")))


def _new_link(transaction: Transaction, file: File) -> str:
    token = secrets.token_hex(24)
    transaction.also(lambda batch: batch.add_link(digest(token), Link(file.id, transaction.now + LINK_LASTS_S)))
    return transaction.settings.url + LINK_PATH + token
