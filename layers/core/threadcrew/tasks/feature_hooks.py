"""The points at which features take part in every transaction. Late imports keep them out of a cold start."""

from collections.abc import Sequence

from threadcrew.deployment import Deployment
from threadcrew.domain.builds.project import Version
from threadcrew.domain.hosts.host import runs_on_host
from threadcrew.domain.messages.conversations import Conversation
from threadcrew.domain.task.attempt_results import Report
from threadcrew.domain.task.effects import Change, Effect
from threadcrew.domain.task.task import State, Task
from threadcrew.store import Batch


def with_echo_held(change: Change) -> Change:
    """Keeps an event's task out of sight until it has something to say."""
    if not change.task.is_quiet:
        return change
    from threadcrew.domain.task import quiet

    return quiet.held_or_shown(change)


def before_change(deployment: Deployment, before: Task | None, task: Task) -> Task:
    """Records on the task who can decide on its open approval."""
    approval = task.open_approval or (before and before.open_approval)
    if not approval or (task.deciders and task.deciders.token == approval.token):
        return task
    from threadcrew.tasks import deciders

    return task.replace(deciders=deciders.of(deployment.store, deployment.settings, task, approval))


def on_conversation(conversation: Conversation, task: Task, effects: Sequence[Effect]) -> Conversation:
    """Lets a conversation remember its latest crew, report and build, which a later request may refer to."""
    if task.is_chain and not task.unfinished:
        conversation = conversation.replace(last_crew=task.id)
    if any(isinstance(effect, Report | Version) for effect in effects):
        conversation = conversation.having_shown(task)
    if (report := next((effect for effect in effects if isinstance(effect, Report)), None)) is None:
        return conversation
    if report.taken and report.taken.line:
        conversation = conversation.having_answered(report.taken.line)
    return conversation.replace(last_report=task.id)


def routed(batch: Batch, before: Task | None, task: Task, effects: list[Effect]) -> list[Effect]:
    """Redirects the posts of a peer's call and a guest's refusal, and copies an approval to deciders elsewhere."""
    if task.author.home and task.state is State.REFUSED:
        from threadcrew.domain.federation import guest_view

        effects = guest_view.with_private_refusal(task, effects)
    if not (task.caller or task.deciders):
        return effects
    from threadcrew.tasks import deciders, peer_replies

    own = peer_replies.redirected(batch, before, task, effects) if task.caller else effects
    return [*own, *deciders.copies(before, task, effects)]


def after_commit(deployment: Deployment, before: Task, after: Task) -> None:
    if before.host_usage or runs_on_host(before):
        from threadcrew.tasks import host_charges

        host_charges.charge(deployment, before, after)
