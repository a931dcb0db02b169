"""Finds the follow-ups that overtook a thread's first request. Intake dropped them as talk that is not for us."""

from itertools import takewhile

from threadcrew.deployment import Deployment
from threadcrew.domain.messages.inbound import InboundMessage
from threadcrew.domain.messages.lines import LONGEST_PAGE
from threadcrew.domain.messages.message import Message
from threadcrew.domain.messages.routing import NOT_A_BOT
from threadcrew.domain.task.task import Task, task_id
from threadcrew.intake import reception
from threadcrew.log import log


def recover(deployment: Deployment, task: Task) -> None:
    """Receives missed follow-ups, idempotently. A failure does not hold up the request."""
    try:
        for message in _follow_ups(deployment, task):
            if deployment.store.tasks.get(task_id(message)) is None:
                deployment.send(reception.receive(deployment, InboundMessage(message, addressed=False)).signals)
    except Exception as error:
        log.warning("follow-ups not read", task=task.id, error=type(error).__name__)  # its words could hold a token


def _follow_ups(deployment: Deployment, task: Task) -> list[Message]:
    """Returns what the author has written since the request, up to anyone else's first message."""
    if (installation := deployment.installation(task.address)) is None:
        return []
    lookups, request = deployment.lookups(installation), deployment.store.tasks.request_of(task)
    conversation = deployment.store.conversations.get(task.address.conversation)
    thread = lookups.history(request.replace(id=lookups.id_at(deployment.clock())), LONGEST_PAGE)
    later = (each for each in thread if each.order > task.order and not each.author.is_app)
    return [each for each in takewhile(conversation.invites, later) if not _is_for_another(each)]


def _is_for_another(message: Message) -> bool:
    """Whether it opens with a mention of someone else."""
    return any(message.text.startswith(NOT_A_BOT + each.label) for each in message.mentions if each.kind == "person")
