"""Reads what may have caused a trigger's event, and keeps the one notice of a chain's test up to date."""

import math

from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.triggers.chains import Cause
from threadcrew.domain.triggers.gathering import Storm
from threadcrew.domain.triggers.trigger import Trigger
from threadcrew.features.triggers import operations, storms
from threadcrew.store import Store
from threadcrew.tasks.transaction import Transaction


def cause(transaction: Transaction, trigger: Trigger) -> Cause:
    """The trigger's last task, and those of its room's other triggers with which it may share a test."""
    store, room = transaction.store, trigger.address.room_key
    known = transaction.deployment.recent_triggers() if trigger.gathering.last_chain.may_join_a_test else ()
    names = (each.name for each in known if each.address.room_key == room and each.name != trigger.name)
    active = (each for each in map(store.triggers.get, names) if each and each.state == "active")
    others = (each for each in active if each.gathering.last_chain.may_join_a_test)
    chains = tuple((each.gathering.last_chain, _last_task(store, each)) for each in others)
    return _last_task(store, trigger)._replace(others=chains)


def show_held(transaction: Transaction, trigger: Trigger, storm: Storm, cause: Cause) -> None:
    if not storm.reported:
        transaction.also(lambda batch: batch.delete_slot("", _slot(trigger)))  # an earlier test's notice stays as it is
    minutes = math.ceil(trigger.gathering.last_chain.reach_s(cause) / 60)
    held = phrase("storm.held", name=trigger.name, count=storm.count, minutes=minutes)
    _show(transaction, trigger, storm, storms.quoting(transaction.store, trigger.name, storm, held))


def show_loop(transaction: Transaction, trigger: Trigger, storm: Storm) -> None:
    loop = phrase("storm.loop", name=trigger.name, count=storm.count)
    _show(transaction, trigger, storm, storms.quoting(transaction.store, trigger.name, storm, loop))


def show_passed(transaction: Transaction, trigger: Trigger, storm: Storm) -> None:
    if storm.reported:
        _show(transaction, trigger, storm, phrase("storm.no_loop", name=trigger.name))


def _show(transaction: Transaction, trigger: Trigger, storm: Storm, words: Phrase) -> None:
    operations.tell(transaction, trigger, words, _slot(trigger), only_edits=bool(storm.reported))


def _slot(trigger: Trigger) -> str:
    return f"loop:{trigger.name}"


def _last_task(store: Store, trigger: Trigger) -> Cause:
    last_task = trigger.gathering.last_task
    return Cause.of(store.tasks.get(last_task) if last_task else None)
