"""Makes and manages triggers for an owner. Each change is announced in the trigger's room."""

from collections.abc import Callable
from itertools import islice, takewhile
from typing import NamedTuple

import msgspec

from threadcrew.delivery.phrasebook import say_plainly
from threadcrew.deployment import Deployment
from threadcrew.domain.denials import Denial
from threadcrew.domain.messages.message import Address, Author
from threadcrew.domain.people.accounts import Account
from threadcrew.domain.phrases import phrase
from threadcrew.domain.settings import Language
from threadcrew.domain.task.effects import FindMember, SealSecret
from threadcrew.domain.triggers import definitions, rooms
from threadcrew.domain.triggers.event import Event
from threadcrew.domain.triggers.trigger import Trigger, Webhook
from threadcrew.features.triggers import making
from threadcrew.intake import admission
from threadcrew.platforms import PLATFORMS, platform_at
from threadcrew.store import Store
from threadcrew.tasks.commits import commit_and_send
from threadcrew.tasks.transaction import Transaction


class Wanted(NamedTuple):
    definition: Trigger
    """The trigger as it should be. `save` sets whom it runs as."""
    before: Trigger | None = None
    """The stored trigger that it changes."""
    secret: str = ""
    """A secret that the sender has chosen."""
    renews_secret: bool = False


class Saved(NamedTuple):
    trigger: Trigger
    secret: str | None = None
    """The secret that has been generated for it. No other reply has it."""


def known(store: Store, name: str) -> Trigger:
    if (trigger := store.triggers.get(name)) is None:
        raise Denial("missing", "no_such_trigger", "There is no such trigger.")
    return trigger


def latest_events(store: Store, trigger: Trigger, limit: int) -> list[Event]:
    """Leaves out the events of an earlier trigger of the same name."""
    own = takewhile(lambda event: event.received_at >= trigger.created_at, store.events.latest(trigger.name, limit))
    return list(islice(own, limit))


def address_of(deployment: Deployment, room: str) -> Address:
    """Finds a room by its key, or by its name as the configuration writes it."""
    parts = room.split(":")
    by_key = Address(*parts) if len(parts) == 3 and parts[0] in PLATFORMS else None
    address = by_key or rooms.address_of(room, deployment.settings.apps)
    if address is None or deployment.installation(address) is None:
        message = "That room is in no linked workspace, server or chat. Write it as platform:installation:room."
        raise Denial("invalid", "unknown_room", message, field="room")
    return address


def order(deployment: Deployment, by: Account, name: str, action: str) -> None:
    def work(transaction: Transaction) -> None:
        trigger = known(transaction.store, name)
        if (action, trigger.state) not in (("pause", "paused"), ("resume", "active")):
            making.announce(transaction, trigger, by.author, making.act(transaction, trigger, action, by.id))

    commit_and_send(deployment, work)


def save(deployment: Deployment, by: Account, wanted: Wanted, language: Language, *, dry_run: bool = False) -> Saved:
    """Makes or changes a trigger, which then runs as the owner who has done so."""
    if wanted.before:
        making.check_is_made(wanted.before)
    is_webhook = isinstance(wanted.definition.source, Webhook)
    if wanted.renews_secret and not is_webhook:
        raise Denial("conflict", "trigger_has_no_secret", "Only a webhook has a secret.")
    member = _as_member(deployment, by, wanted)
    definition = wanted.definition.replace(author=making.as_person(member))

    def checked(transaction: Transaction) -> Trigger:
        return _checked(transaction, definition, wanted.before, member, language)

    trigger = checked(Transaction(deployment))
    if dry_run:
        return Saved(trigger)
    needs_one = not wanted.secret and (wanted.renews_secret or definitions.lacks_secret(trigger))
    generated = making.new_secret() if needs_one else None
    sealed = _sealed(deployment, secret) if (secret := generated or wanted.secret) else ""
    commit_and_send(deployment, _storing(checked, sealed, by, wanted.before))
    return Saved(known(deployment.store, definition.name), generated)


def _storing(
    checked: Callable[[Transaction], Trigger], sealed: str, by: Account, before: Trigger | None
) -> Callable[[Transaction], None]:
    def work(transaction: Transaction) -> None:
        trigger = checked(transaction)
        trigger = trigger.replace(sealed_secret=sealed or trigger.sealed_secret)
        making.store(transaction, trigger, by.id, has_new_secret=bool(sealed))
        has_stayed = before is not None and before.address == trigger.address
        done = phrase(f"trigger_done.{'change' if has_stayed else 'make'}", name=trigger.name, person=by.name)
        making.announce(transaction, before if before and has_stayed else trigger, by.author, done)
        if before and not has_stayed:
            making.announce(transaction, before, by.author, phrase("trigger_done.move", name=trigger.name))

    return work


def _checked(
    transaction: Transaction, definition: Trigger, before: Trigger | None, member: Author, language: Language
) -> Trigger:
    store, installation = transaction.store, transaction.installation(definition.address)
    present = known(store, definition.name) if before else None
    if installation is None or (present and before and present.definition != before.definition):
        raise Denial("conflict", "trigger_changed", "The trigger or its room has changed meanwhile. Look at it again.")
    catalog = store.bots.catalog(admission.scope_of(transaction, installation, definition.address), member)
    if fault := making.fault(store, catalog, definition, is_new=before is None):
        message = say_plainly(phrase("refusal.no_trigger", reason=fault.why), language)
        raise Denial("conflict", "no_trigger", message, field=fault.field)
    return making.defined(present, definition, transaction.now)


def _as_member(deployment: Deployment, by: Account, wanted: Wanted) -> Author:
    """Returns the owner's own identity on the room's platform, if it may ask in that room."""
    address = wanted.definition.address
    platform, identities = platform_at(address), deployment.store.people.get(by.identity).identities
    ids = [id_ for name, _, id_ in (each.partition(":") for each in identities) if name == address.platform]
    if not ids:
        message = f"A trigger runs as you. First link your identity on {platform.title}, in Settings."
        raise Denial("conflict", "trigger_not_linked", message, field="room")
    is_new_there = not (before := wanted.before) or (before.address, before.author.id) != (address, ids[0])
    if is_new_there and not platform.own_app and platform.is_direct_chat(address.room, ids[0]):  # it may be another's
        message = "For a trigger in a direct chat, ask the concierge there."
        raise Denial("invalid", "trigger_in_direct_chat", message, field="room")
    reply = deployment.signals.call_platform_worker(FindMember(address, Author(ids[0], by.name)))
    if (member := msgspec.json.decode(reply, type=Author | bool | None)) is None:
        message = f"{platform.title} has not said whether you are in that room. Try again in a moment."
        raise Denial("unavailable", "unavailable", message, field="room")
    if not isinstance(member, Author):
        message = "A trigger runs as you, so you have to be in its room."
        raise Denial("conflict", "trigger_not_in_room", message, field="room")
    return member


def _sealed(deployment: Deployment, secret: str) -> str:
    """Has the platform worker encrypt a secret, since the API's function has no platform key."""
    return msgspec.json.decode(deployment.signals.call_platform_worker(SealSecret(secret)), type=str)
