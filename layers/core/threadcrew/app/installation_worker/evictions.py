"""Ends the unfinished work of an installation, a person or a peer that has lost access."""

from threadcrew.accounts import broadcast, verification
from threadcrew.deployment import Deployment
from threadcrew.domain.federation import outgoing_calls
from threadcrew.domain.federation.calls import installation_of, open_call
from threadcrew.domain.people import person
from threadcrew.domain.people.installations import Eviction
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task import user_actions
from threadcrew.domain.task.effects import Change
from threadcrew.domain.task.task import Task
from threadcrew.features.hosts.registry import Registry
from threadcrew.features.webchat import succession
from threadcrew.platforms.web import inbound as web
from threadcrew.tasks import revocation
from threadcrew.tasks.commits import commit, commit_and_send, transition
from threadcrew.tasks.transaction import Transaction


def evict(deployment: Deployment, eviction_id: str) -> None:
    """Carries out an eviction, idempotently. Stopping a task also closes its open approval."""
    store, began = deployment.store, deployment.clock()
    eviction = store.installations.eviction(eviction_id)
    if eviction is None:
        return
    concerned = [task for task in store.tasks.unfinished() if _is_concerned(eviction, task)]
    for task in concerned:  # newest first, so that stopping one does not start the next in its queue
        transition(deployment, task.id, lambda task, _: _evicted(eviction, task))
    for task in store.tasks.unfinished_in_room(web.address(eviction.shared_room)) if eviction.shared_room else ():
        if task.author.home:
            transition(deployment, task.id, _unless_still_lent)
    for host in [] if eviction.has_run else store.hosts.all():
        for installation in _installations(eviction).intersection(host.installations):
            Registry(deployment).set_bound(host.name, installation, bound=False)
    if eviction.installation and not eviction.has_run:
        verification.review(deployment)
    for account in eviction.accounts:
        succession.pass_on(deployment, account)
    if eviction.accounts and not eviction.has_run:
        commit_and_send(deployment, broadcast.people_changed)
    commit(deployment, lambda transaction: _note_progress(transaction, eviction_id, began))


def _installations(eviction: Eviction) -> set[str]:
    return {eviction.installation, *map(installation_of, eviction.peers)}


def _is_concerned(eviction: Eviction, task: Task) -> bool:
    is_theirs = person.identity(task.address.platform, task.author.id) in eviction.identities
    has_called = bool((call := open_call(task)) and call.peer in eviction.peers and task.dispatched_at <= eviction.at)
    return task.created_at <= eviction.at and (
        is_theirs or has_called or task.scope.installation in _installations(eviction)
    )


def _evicted(eviction: Eviction, task: Task) -> Change:
    if eviction.peers and (call := task.caller or open_call(task)):
        why = phrase("reason.peer_removed", peer=call.peer)
        return user_actions.cut_off(task, why) if task.caller else outgoing_calls.give_up(task, why)
    if eviction.peers:  # its call has ended since it was listed
        return Change(task)
    return user_actions.cut_off(task, phrase("reason.uninstalled" if eviction.installation else "reason.removed"))


def _unless_still_lent(task: Task, transaction: Transaction) -> Change:
    why = revocation.lapse(transaction, task)
    return user_actions.cut_off(task, why) if why else Change(task)


def _note_progress(transaction: Transaction, eviction_id: str, began: float) -> None:
    eviction = transaction.store.installations.eviction(eviction_id)
    if eviction is None:
        return
    if began < eviction.due_at:
        transaction.also(lambda batch: batch.put_eviction(eviction.replace(has_run=True)))
        return
    transaction.also(lambda batch: batch.delete_eviction(eviction))
    installation = transaction.store.installations.get(eviction.installation) if eviction.installation else None
    if installation and installation.ended_by and installation.sealed_credentials:
        transaction.also(lambda batch: batch.put_installation(installation.replace(sealed_credentials="")))
