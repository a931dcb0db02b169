"""Keeps the alarms' state for the console, and tells the owners in their chats when one fires."""

from threadcrew.app import owners
from threadcrew.deployment import Deployment
from threadcrew.domain.alarms import Name
from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task.effects import Elsewhere
from threadcrew.log import log
from threadcrew.tasks.commits import commit
from threadcrew.tasks.transaction import Transaction

_LISTENER_SILENT_S = 600
"""The time of two of a listener's checkpoints."""
_LISTENER_GRACE_S = 300
"""After the whole stack has been off, its listener needs time to catch up."""


def report(deployment: Deployment, name: Name, *, has_cause: bool, grace_s: float = 0, tells: bool = True) -> bool:
    """Returns whether the alarm has just fired."""

    def work(transaction: Transaction) -> bool:
        before = transaction.store.alarms.get(name)
        if (after := before.after(transaction.now, has_cause=has_cause, grace_s=grace_s)) != before:
            transaction.also(lambda batch: batch.put_alarm(after))
        if tells and after.told_at != before.told_at:
            notice = Notice(phrase("alarm.rings", name=name, what=phrase(f"alarm.{name}")))
            for address in owners.direct_chats(transaction.store, transaction.settings):
                transaction.send(Elsewhere(address, notice))
        return after.is_on and not before.is_on

    has_fired, signals = commit(deployment, work)
    deployment.send(signals)
    return has_fired


def notify_pending(deployment: Deployment) -> None:
    """Reminds the owners of alarms that stay on, of which CloudWatch says nothing more."""
    now = deployment.clock()
    for alarm in deployment.store.alarms.shown(now):
        if alarm.is_untold(now):
            report(deployment, alarm.name, has_cause=True)


def watch_listeners(deployment: Deployment) -> None:
    """Reports silent listeners. An app that never had one, or has moved to webhooks, needs none."""
    is_away = False
    for key, app in deployment.settings.apps.items():
        heard_until = deployment.store.installations.listener(key).heard_until
        if heard_until and not app.dials_out:
            _forget_checkpoint(deployment, key)
        elif 0 < heard_until < deployment.clock() - _LISTENER_SILENT_S:
            is_away = True
    if report(deployment, "ListenerAway", has_cause=is_away, grace_s=_LISTENER_GRACE_S):
        log.warning("listener away")


def _forget_checkpoint(deployment: Deployment, app: str) -> None:
    """Clears the checkpoint of an app on webhooks, so that a later listener does not count that time as missed."""

    def work(transaction: Transaction) -> None:
        listener = transaction.store.installations.listener(app)
        transaction.also(lambda batch: batch.put_listener(listener.replace(heard_until=0)))

    commit(deployment, work)
