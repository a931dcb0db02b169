"""Keeps a stack's configured triggers in step with the section `triggers`."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from cryptography.fernet import InvalidToken

from threadcrew.delivery.phrasebook import say_plainly
from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit
from threadcrew.domain.settings import App
from threadcrew.domain.triggers import definitions
from threadcrew.domain.triggers.trigger import Trigger
from threadcrew.features.triggers import operations
from threadcrew.tasks.commits import commit
from threadcrew.tasks.transaction import Transaction
from threadcrew_infra.config.triggers import TriggerSection
from threadcrew_infra.problem import Problem


class Configured(NamedTuple):
    definition: Trigger
    secret: str


def wanted(sections: Mapping[str, TriggerSection], apps: Mapping[str, App]) -> dict[str, Configured]:
    triggers = {}
    for name, section in sections.items():
        if (trigger := section.trigger(name, apps)) is None:
            raise Problem(f"triggers.{name}.room: {section.room_advice}")
        triggers[name] = Configured(trigger, section.secret)
    return triggers


def stored(deployment: Deployment) -> dict[str, Configured]:
    configured = (each for each in deployment.store.triggers.all() if each.made_by is None)
    return {each.name: Configured(each.definition, _secret(deployment, each)) for each in configured}


def refuse_taken_names(deployment: Deployment, triggers: Mapping[str, Configured]) -> None:
    """Refuses a new or changed trigger whose name, or place within a limit, is taken by those that people have made."""
    present = deployment.store.triggers.all()
    made = [each for each in present if each.made_by]
    applied = [each.definition for each in present if not each.made_by]
    for name, (definition, _) in triggers.items():
        others = [*made, *(each.definition for other, each in triggers.items() if other != name)]
        if definition not in applied and (fault := definitions.fault_among(definition, others)):
            advice = "Those that people have made count too. Change this one, or first delete one in the console."
            raise Problem(f"triggers.{name}: {say_plainly(fault.why)}. {advice}")


def write(deployment: Deployment, old: Mapping[str, Configured], new: Mapping[str, Configured]) -> None:
    for name in {**old, **new}:
        if old.get(name) != new.get(name):
            commit(deployment, partial(_write_one, name, new.get(name)))


def _write_one(name: str, wanted: Configured | None, transaction: Transaction) -> None:
    present = transaction.store.triggers.get(name)
    if present and present.made_by:
        return
    if wanted:
        trigger = (present or wanted.definition.replace(created_at=transaction.now)).redefined(wanted.definition)
        trigger = trigger.replace(sealed_secret=transaction.encrypt(wanted.secret, "trigger"))
        operations.save(transaction, trigger, Audit("trigger_changed" if present else "trigger_made"))
    elif present:
        operations.delete(transaction, present, None)


def _secret(deployment: Deployment, trigger: Trigger) -> str:
    try:
        return deployment.secret_store.decrypt_text(trigger.sealed_secret, "trigger")
    except InvalidToken:
        return ""  # the platform key has been changed, so it differs and is encrypted again
