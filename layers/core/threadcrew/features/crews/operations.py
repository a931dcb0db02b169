"""Stores, changes and deletes saved crews. Each function raises `Refusal` before it has changed anything."""

import re
from functools import partial

from threadcrew.domain.audit import Audit
from threadcrew.domain.crews.crew import Crew, Saving, hides
from threadcrew.domain.messages.message import Author
from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.messages.routing import CONCIERGE_IN_CHINESE, NAME
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.domain.settings import BUILT_IN
from threadcrew.domain.task.effects import Elsewhere
from threadcrew.store import Batch, Store
from threadcrew.tasks.transaction import Transaction

MOST_PER_AUTHOR = 50


def check_may_add(store: Store, name: str, saving: Saving) -> None:
    if not re.fullmatch(NAME, name):
        raise Refusal("bad_crew_name")
    starts = [name[:end] for end in range(1, len(name) + 1) if hides(name[:end], name)]
    if any(hides(bot, name) for bot in (*BUILT_IN, CONCIERGE_IN_CHINESE, *store.bots.cards_named(starts))):
        raise Refusal("crew_name_taken", crew=name)
    savings = (crew.saving for crew in store.crews.saved() if crew.saving)
    if sum(each.author.id == saving.author.id for each in savings) >= MOST_PER_AUTHOR:
        raise Refusal("too_many_crews", limit=MOST_PER_AUTHOR)


def check_may_change(crew: Crew, by: Author) -> Saving:
    if crew.saving is None:
        raise Refusal("configured_crew", crew=crew.name)
    if not crew.obeys(by):
        raise Refusal("not_your_crew", crew=crew.name)
    return crew.saving


def put(transaction: Transaction, crew: Crew, actor: str | None, replaced: Crew | None = None) -> None:
    """Stores a crew. One that replaces a crew of another room moves out of that room."""
    is_moved = replaced is not None and _place(replaced) != _place(crew)
    if replaced and is_moved:
        transaction.also(partial(Batch.delete_crew, crew=replaced))
    stored = crew.replace(version=replaced.version if replaced and not is_moved else 0)
    transaction.also(partial(Batch.put_crew, crew=stored))
    _note(transaction, crew, Audit("crew_changed" if replaced else "crew_saved", actor))


def delete(transaction: Transaction, crew: Crew, actor: str | None) -> None:
    """Deletes a crew. Its runs go on, since each has a copy of the plan."""
    transaction.also(partial(Batch.delete_crew, crew=crew))
    _note(transaction, crew, Audit("crew_deleted", actor))


def erase_drafted_from(transaction: Transaction, task_id: str) -> None:
    """Deletes the crews that repeat the words of a request that has been deleted."""
    for crew in transaction.store.crews.saved():
        if crew.saving and task_id in crew.saving.sources:
            delete(transaction, crew, None)
            tell(transaction, crew, phrase("crew.erased", crew=crew.name))


def tell(transaction: Transaction, crew: Crew, words: Phrase) -> None:
    """Posts a notice that mentions whoever saved the crew, in the room where they did."""
    if crew.saving and transaction.installation(crew.saving.audience.place):
        transaction.send(Elsewhere(crew.saving.audience.place, Notice(words, mention=crew.saving.author)))


def _place(crew: Crew) -> object:
    return crew.saving and crew.saving.audience.place


def _note(transaction: Transaction, crew: Crew, audit: Audit) -> None:
    """The name of a saved crew is a word of its conversation, so the audit log has only its serial."""
    transaction.note(f"crew:{crew.saving.serial if crew.saving else crew.name}", audit)
