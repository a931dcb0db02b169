"""Makes and changes triggers for an owner, in a chat or in the console.

Nobody chooses another person for a trigger to run as. Whoever changes what it does, or learns its secret, becomes that
person. Each function raises `Refusal` before it has changed anything.
"""

import secrets

from threadcrew.domain.audit import Audit
from threadcrew.domain.bots.catalog import Catalog
from threadcrew.domain.messages.message import Author
from threadcrew.domain.messages.routing import leading_names
from threadcrew.domain.people import access
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.triggers import definitions
from threadcrew.domain.triggers.definitions import Fault
from threadcrew.domain.triggers.trigger import Messages, Trigger, Webhook
from threadcrew.features.triggers import operations
from threadcrew.platforms import platform_at, trigger_support
from threadcrew.store import Store
from threadcrew.tasks import saved_crews
from threadcrew.tasks.transaction import Transaction

ACTIONS = {"pause": operations.pause, "resume": operations.resume, "delete": operations.delete}
_FIELDS_BY_KEY = {"": "apps", "from": "apps", "matching": "pattern", "emoji": "emoji"}
"""The fields of `Messages`, by their keys in the configuration."""


def check_may(person: Author) -> None:
    """Only the deployment's owners may manage triggers, since all installations share their names and addresses."""
    if not access.runs_the_deployment(person):
        raise Refusal("triggers_for_owners")


def check_is_made(trigger: Trigger) -> None:
    if trigger.made_by is None:
        raise Refusal("trigger_configured", name=trigger.name)


def fault(store: Store, catalog: Catalog, definition: Trigger, *, is_new: bool) -> Fault | None:
    """Why a definition cannot be stored. `catalog` is that of its room and its person."""
    return (
        definitions.fault(definition)
        or _platform_fault(definition)
        or definitions.fault_among(definition, store.triggers.all(), is_new=is_new)
        or _bots_fault(store, catalog, definition)
    )


def _platform_fault(definition: Trigger) -> Fault | None:
    source = definition.source
    if isinstance(source, Messages) and (found := trigger_support.fault(source, platform_at(definition.address))):
        field = _FIELDS_BY_KEY[found.key]
        return Fault(f"messages.{field}", phrase(f"trigger_fault.messages_{field}", detail=found.why))
    return None


def _bots_fault(store: Store, catalog: Catalog, definition: Trigger) -> Fault | None:
    names = leading_names(definition.request)[0] or ((CONCIERGE,) if definition.request else ())
    cards = store.bots.cards_named(names)
    if len(names) == 1 and not cards and saved_crews.possibly_visible(store, definition.address, catalog.author, names):
        return None  # each run checks the crew and its bots
    return next((Fault("request", why) for bot in names if (why := catalog.objection(bot, cards.get(bot)))), None)


def defined(present: Trigger | None, definition: Trigger, now: float) -> Trigger:
    """The trigger that a definition gives. Its person is its maker."""
    if present:
        check_is_made(present)
    trigger = (present or definition.replace(created_at=now)).redefined(definition)
    secret = trigger.sealed_secret if isinstance(trigger.source, Webhook) else ""
    return trigger.replace(made_by=definition.author, sealed_secret=secret)


def store(transaction: Transaction, trigger: Trigger, actor: str, *, has_new_secret: bool = False) -> None:
    if has_new_secret and trigger.reason == phrase("reason.secret_not_moved"):
        trigger = trigger.resumed()
    transaction.retry_on_duplicate()
    operations.save(transaction, trigger, Audit("trigger_changed" if trigger.version else "trigger_made", actor))
    if has_new_secret:
        operations.note(transaction, trigger, Audit("trigger_secret_set", actor))


def act(transaction: Transaction, trigger: Trigger, action: str, actor: str) -> Phrase:
    """Pauses, resumes or deletes a trigger. A configured one can be paused and resumed, since its file has no state."""
    if action == "delete":
        check_is_made(trigger)
    ACTIONS[action](transaction, trigger, actor)
    return phrase(f"trigger_done.{action}", name=trigger.name)


def announce(transaction: Transaction, trigger: Trigger, by: Author, outcome: Phrase) -> None:
    """Tells a trigger's room and its person what was done to it from elsewhere."""
    operations.tell(transaction, trigger, phrase("trigger_done.from_elsewhere", person=by.name, outcome=outcome))


def as_person(author: Author) -> Author:
    """What a trigger keeps of its person. Each run looks up the rest."""
    return Author(author.id, author.name, time_zone=author.time_zone)


def new_secret() -> str:
    """Makes a secret in Standard Webhooks' format, which `domain/text/redaction.py` recognises in messages."""
    return f"whsec_{secrets.token_hex(24)}"
