"""What a host asks for on behalf of a step: files, materials, a place for new files, history, rooms, hints, waits."""

from typing import Any

from threadcrew.agents.context import window
from threadcrew.agents.context.files import open_file
from threadcrew.agents.context.messages import Earlier, HistoryPage
from threadcrew.agents.context.rooms import Rooms
from threadcrew.agents.tools.clients.failure import ToolFailure
from threadcrew.deployment import Deployment
from threadcrew.domain.bots.bot import Contents
from threadcrew.domain.builds.project import contract_of
from threadcrew.domain.files.file import MAX_FILES, File
from threadcrew.domain.hosts.host import Host
from threadcrew.domain.task import lifecycle
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.task import Task
from threadcrew.features.hosts import hints, step_waits
from threadcrew.features.hosts.mailbox import for_host
from threadcrew.features.hosts.reports import holds_attempt
from threadcrew.files import storage
from threadcrew.files.bot_files import made_by
from threadcrew.ports import Transfers
from threadcrew.prompts.fences import fenced
from threadcrew.prompts.texts import TEXTS
from threadcrew.store import Store
from threadcrew.tasks import bot_resolution
from threadcrew.tasks.commits import transition
from threadcrew.tasks.transaction import Transaction
from threadcrew.wire import messages
from threadcrew.wire.messages import History, Refused

_ADDRESS_LASTS_S = 600


def answer(deployment: Deployment, transfers: Transfers, host: Host, call: messages.StepCall) -> messages.Reply:
    store, task = deployment.store, deployment.store.tasks.get(call.task)
    if task is None or not holds_attempt(host, call.attempt, task):
        return Refused(call.id, "This host does not hold that step.", final=True)
    match call:
        case messages.Fetch():
            if file := _given(store, task, call.file):
                return messages.Located(call.id, deployment.blobs.address(file.id, file.name, _ADDRESS_LASTS_S))
            return Refused(call.id, "That step has no such file.", final=True)
        case messages.Keep():
            file = made_by(task, f"{call.number}-{call.sha256[:16]}", call.name)
            try:
                kept = storage.keep_upload(deployment, file, transfers, [f"{host.name}/{call.upload}"], call.sha256)
            except storage.Damaged:
                return Refused(call.id, "The upload does not have that SHA-256.")
            return messages.Kept(call.id, kept.id)
        case messages.ReadMaterial():
            if contents := _granted(store, task, call.digest):
                return messages.Supplied(call.id, contents)
            return Refused(call.id, "That step's bot has no such skill or document.", final=True)
        case messages.OpenFile():
            return _opened(deployment, task, call)
    return _of_the_conversation(deployment, host, task, call)


def _of_the_conversation(deployment: Deployment, host: Host, task: Task, call: messages.StepCall) -> messages.Reply:
    match call if task.sees_conversation else None:
        case messages.TakeHints() as wanted:
            return hints.take(deployment, host, task, wanted)
        case messages.AskToWait() as wanted:
            return _wait_checked(deployment, host, task, wanted)
        case messages.ReadRoom() as wanted:
            return History(call.id, fenced("tool_output", _of_a_room(deployment, host, task, wanted)))
        case messages.ReadHistory() as wanted:
            return History(call.id, _earlier(deployment, task, wanted).text)
    return Refused(call.id, "This step does not see the conversation.", final=True)


def _opened(deployment: Deployment, task: Task, call: messages.OpenFile) -> History:
    opened = open_file(deployment, task, deployment.store.tasks.request_of(task), call.name, call.start, call.search)
    if any(file not in task.missing for file in opened.unread):
        transition(deployment, task.id, lambda task, _: lifecycle.note_unread(task, opened.unread))
    file = opened.to_attach
    if file is None or (file.rendition and file.rendition.awaits_transcript) or len(task.opened) >= MAX_FILES:
        return History(call.id, fenced("tool_output", opened.text))
    transition(deployment, task.id, lambda task, _: lifecycle.note_opened(task, file))
    return History(call.id, TEXTS["files"]["handed_over"], for_host(file))


def _earlier(deployment: Deployment, task: Task, call: messages.ReadHistory) -> HistoryPage:
    """Return more history. After a gap, catching up changes what a prompt would show, so nothing counts as seen."""
    message = deployment.store.tasks.request_of(task)
    earlier = Earlier(deployment, task, message)
    if call.search.strip():
        return earlier.search(call.search)
    seen = () if call.until or task.has_gap else window.history_for(deployment.store, task, message, None).seen
    return earlier.page(call.count, call.until, seen)


def _of_a_room(deployment: Deployment, host: Host, task: Task, call: messages.ReadRoom) -> str:
    """Have the platform worker read a room, which applies guarantee 5, and note on the task what was not covered."""
    rooms = Rooms(deployment, task, window.DEFAULT_CHARS * 2 // 3)
    text = rooms.read(call.room, call.since, call.until, call.words)
    _note(deployment, host, call, coverage=rooms.coverage)
    return text


def _wait_checked(deployment: Deployment, host: Host, task: Task, call: messages.AskToWait) -> messages.WaitChecked:
    try:
        _note(deployment, host, call, awaited=step_waits.checked(deployment, task, call.asked))
    except ToolFailure as objection:
        return messages.WaitChecked(call.id, fenced("tool_output", str(objection)))
    return messages.WaitChecked(call.id)


def _note(deployment: Deployment, host: Host, call: messages.StepCall, **changes: Any) -> None:
    """Change the placement of the call's attempt, if the host still holds it."""

    def rule(task: Task, _: Transaction) -> Change:
        return change(task.placed(**changes) if holds_attempt(host, call.attempt, task) else task)

    transition(deployment, call.task, rule)


def _granted(store: Store, task: Task, digest: str) -> Contents | None:
    card = bot_resolution.card(store, task)
    bot = bot_resolution.bot(store, task, card) if card and card.origin else None
    granted = bot.skills + store.bot_versions.documents(bot.knowledge) if bot else ()
    is_granted = any(material.digest == digest for material in granted)
    return store.bot_versions.contents([digest]).get(digest) if is_granted else None


def _given(store: Store, task: Task, file_id: str) -> File | None:
    """Return a file that the step may fetch. A build's last version may come from another conversation of the room."""
    if (contract := contract_of(task)) and contract.previous and contract.previous.id == file_id:
        return store.files.get(file_id)
    given = (
        file for file in storage.for_step(store, task) if file_id in [each.id for each in file.with_its_renditions]
    )
    return store.files.get(file_id) if any(storage.readable(store, task, file.id) for file in given) else None
