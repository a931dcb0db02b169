"""A task's hints as messages, and its request with those that it has kept."""

from collections.abc import Mapping, Sequence

from threadcrew.domain.messages import bursts
from threadcrew.domain.messages.message import Envelope, Message, Quote
from threadcrew.domain.messages.routing import is_empty, leading_names
from threadcrew.domain.task.hints import Hint
from threadcrew.domain.task.task import Task


def message_of(task: Task, hint: Hint, request: Message, envelopes: Mapping[str, Envelope]) -> Message | None:
    """Returns what a hint says, or None if it was deleted. A step's question goes with its answer, as a quotation."""
    if hint.choice:
        message = request.without_content().replace(text=hint.choice, bots=(), parts=())
    elif found := [envelopes[each] for each in hint.envelopes if each in envelopes]:
        message = bursts.merged(found, task.spoken)
        message = message.replace(text=leading_names(message.text, message.bots)[1], bots=())
    else:
        return None
    if is_empty(message):
        return None
    is_asked = hint.question and not any(hint.question in quote.text for quote in message.quotations)
    question = Quote(hint.question, is_question=True)
    return message.replace(forwards=(question, *message.forwards)) if is_asked else message


def added_to(request: Message, hints: Sequence[Message]) -> Message:
    """Appends hints to a request. Like a burst, it sorts at the place of its last message in the conversation."""
    here = [each for each in (request, *hints) if each.address == request.address]
    return request.replace(
        text="\n\n".join(filter(None, (each.text for each in (request, *hints)))),
        order=max(each.order for each in here),
        parts=tuple(dict.fromkeys(order for each in here for order in each.parts or (each.order,))),
        attachments=(*request.attachments, *(file for each in hints for file in each.attachments)),
        forwards=(*request.forwards, *(quote for each in hints for quote in each.quotations)),
        mentions=tuple(dict.fromkeys(mention for each in (request, *hints) for mention in each.mentions)),
    )
