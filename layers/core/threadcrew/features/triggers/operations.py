"""Makes and manages triggers. The caller has checked who may."""

from collections.abc import Callable, Iterable
from functools import partial

from threadcrew.domain.audit import Audit
from threadcrew.domain.crews.crew import Crew
from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.messages.routing import leading_names, names_in
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.task.effects import Elsewhere
from threadcrew.domain.triggers.trigger import Trigger
from threadcrew.store import Store
from threadcrew.tasks import saved_crews
from threadcrew.tasks.transaction import Transaction


def save(transaction: Transaction, trigger: Trigger, audit: Audit | None = None) -> None:
    """Stores a trigger. A new one has version 0, and conflicts with any other of its name."""
    if audit:  # a person has made, changed or resumed it, and means the bots that have those names now
        place = transaction.store, trigger.address, trigger.author
        trigger = trigger.knowing(bot_ids(transaction.store, trigger, partial(saved_crews.possibly_visible, *place)))
        note(transaction, trigger, audit)
    transaction.also(lambda batch: batch.put_trigger(trigger))


def bot_ids(store: Store, trigger: Trigger, find_crews: Callable[[set[str]], Iterable[Crew]]) -> dict[str, str]:
    """The present ids of the bots and the crew that its request names."""
    cards = store.bots.cards_named(names_in(trigger.request))
    crews = find_crews({*leading_names(trigger.request)[0]} - {*cards, CONCIERGE})
    return {name: card.id for name, card in cards.items()} | {crew.name: crew.id for crew in crews}


def delete(transaction: Transaction, trigger: Trigger, actor: str | None) -> None:
    """Deletes a trigger. Its events stay for the summary, and those that are due are refused."""
    transaction.also(lambda batch: batch.delete_trigger(trigger))
    note(transaction, trigger, Audit("trigger_deleted", actor))


def pause(transaction: Transaction, trigger: Trigger, actor: str | None) -> None:
    if trigger.state != "paused":
        save(transaction, trigger.paused(), Audit("trigger_paused", actor))


def resume(transaction: Transaction, trigger: Trigger, actor: str | None) -> None:
    """Resumes a trigger. The events that it has refused meanwhile stay refused."""
    if trigger.state != "active":
        save(transaction, trigger.resumed(), Audit("trigger_resumed", actor))


def suspend(transaction: Transaction, trigger: Trigger, why: Phrase) -> None:
    save(transaction, trigger.suspended(why))
    announce_suspension(transaction, trigger, why)


def announce_suspension(transaction: Transaction, trigger: Trigger, why: Phrase) -> None:
    note(transaction, trigger, Audit("trigger_suspended", reason=why.key))
    tell(transaction, trigger, phrase("trigger.suspended", name=trigger.name, reason=why))


def note(transaction: Transaction, trigger: Trigger, audit: Audit) -> None:
    transaction.note(f"trigger:{trigger.name}", audit)


def tell(
    transaction: Transaction, trigger: Trigger, words: Phrase, slot: str | None = None, *, only_edits: bool = False
) -> None:
    """Posts a notice in the trigger's room that mentions the person in whose name it runs."""
    if transaction.installation(trigger.address):
        transaction.send(Elsewhere(trigger.address, Notice(words, slot, mention=trigger.author, only_edits=only_edits)))
