"""Has the posts of conversations that are stuck sent again."""

from threadcrew.domain.task.effects import FlushOutbox
from threadcrew_infra.administration import Administration


def redrive(stack: Administration) -> dict[str, int]:
    """Returns the conversations, each with the number of its posts that wait."""
    waiting = dict[str, int]()
    for conversation in stack.stuck_conversations():
        if conversation not in waiting:
            waiting[conversation] = len(stack.store.conversations.outbox(conversation))
            stack.deployment.signals.send(FlushOutbox(conversation))
    return waiting
