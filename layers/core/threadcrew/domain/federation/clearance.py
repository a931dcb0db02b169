"""Which of a task's files may go to a peer's bot, and what their author sees before they do.

A file leaves unasked only if the author attached it to a request that names the peer's bot. The files of quotes and of
earlier steps need a plan that lists them, or a yes. A file that the peer has had may go to it again. No other leaves.
"""

from collections.abc import Collection, Iterable, Sequence

from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.federation.calls import Clearance
from threadcrew.domain.files.file import File
from threadcrew.domain.messages.message import Message
from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task import basic_rules
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.plans import Plan
from threadcrew.domain.task.questions import Question
from threadcrew.domain.task.task import Task


def of_request(task: Task, request: Message) -> list[File]:
    """The files that the request attaches or quotes, without those that were taken from the history for it."""
    given = {each.id for each in request.all_attachments}
    return [file for file in task.files if file.attachment in given]


def attached(task: Task, request: Message) -> list[File]:
    """The files that the author attached. Some platforms list a forward's files among a message's own."""
    quoted = {each.id for quote in request.quotations for each in quote.attachments}
    return [file for file in of_request(task, request) if task.has_message and file.attachment not in quoted]


def allowed(task: Task, peer: str, files: Iterable[File]) -> list[File]:
    return [file for file in files if _entry(peer, file) in _of(task).allowed]


def allowed_ids(task: Task, peer: str) -> list[str]:
    return [id_ for to, _, id_ in (entry.partition("/") for entry in _of(task).allowed) if to == peer]


def undecided(task: Task, peer: str, files: Iterable[File]) -> list[File]:
    decided = {*_of(task).allowed, *_of(task).kept}
    return [file for file in files if _entry(peer, file) not in decided]


def announce(task: Task, peer: str, files: Sequence[File], *, takes_files: bool) -> Change:
    """Allows files that need no yes, and names them in the room. `takes_files` is the peer's stated ability."""
    if not files:
        return change(task)
    entries = (*_of(task).allowed, *(_entry(peer, file) for file in files))
    key = "call.files_leave" if takes_files else "call.files_offered"
    told = Notice(phrase(key, bot=task.bot, peer=peer, names=_names(files)))
    return change(_with(task, _of(task).replace(allowed=entries)), told)


def ask(task: Task, peer: str, files: Sequence[File]) -> Change:
    words = phrase("question.files", task=task.id, bot=task.bot, peer=peer, names=_names(files))
    asking = _with(task, _of(task).replace(asked=tuple(_entry(peer, file) for file in files)))
    return basic_rules.ask(asking, Question("files", f"f{task.run}", words, peer))


def answered(task: Task, *, is_yes: bool) -> Task:
    before = _of(task)
    if is_yes:
        return _with(task, Clearance((*before.allowed, *before.asked), before.kept))
    return _with(task, Clearance(before.allowed, (*before.kept, *before.asked)))


def planned(task: Task, plan: Plan, ids: Collection[str]) -> Task:
    """Allows these files for the plan's peers. No step runs until the author has confirmed the plan that lists them."""
    entries = tuple(_entry(peer, file) for peer in _peers(plan) for file in task.files if file.id in ids)
    return _with(task, Clearance(entries) if entries else None)


def with_plan(task: Task, plan: Plan, shown: Phrase) -> Phrase:
    """Adds to a plan's text the files that leave if it is confirmed."""
    for peer in _peers(plan):
        if files := allowed(task, peer, task.files):
            shown = phrase("plan.with_files", plan=shown, peer=peer, names=_names(files))
    return shown


def _peers(plan: Plan) -> list[str]:
    return list(dict.fromkeys(filter(None, (Card.referring_to(bot).home for bot in plan.crew if "." in bot))))


def _names(files: Iterable[File]) -> str:
    return ", ".join(file.name for file in files)


def _entry(peer: str, file: File) -> str:
    return f"{peer}/{file.id}"


def _of(task: Task) -> Clearance:
    return task.features.clearance or Clearance()


def _with(task: Task, clearance: Clearance | None) -> Task:
    return task.replace(features=task.features.replace(clearance=clearance))
