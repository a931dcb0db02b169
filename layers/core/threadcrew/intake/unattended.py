"""Prepares a request that code makes in a person's name. Its words go to a bot: they are never a command."""

from threadcrew.deployment import Deployment
from threadcrew.domain.messages.lines import Line
from threadcrew.domain.messages.message import Address, Author, Message
from threadcrew.domain.messages.posts import Echo
from threadcrew.domain.people.installations import Installation
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.domain.task.basic_rules import refuse
from threadcrew.domain.task.effects import Change, Start, change
from threadcrew.domain.task.task import State, Task
from threadcrew.domain.triggers.excerpts import excerpt
from threadcrew.intake import admission
from threadcrew.intake.authorization import Authorization
from threadcrew.platforms import PLATFORMS
from threadcrew.tasks.transaction import Transaction

_QUOTED_IN_HISTORY = 6_000
"""Later requests see this many characters of an event, so that a few events do not crowd out what people said."""


def blank_message(
    deployment: Deployment, installation: Installation, address: Address, author: Author, key: str
) -> Message:
    """Returns a message without text that sorts as if it were written now. `key` is its idempotency key."""
    now = deployment.clock()
    id_ = deployment.lookups(installation).id_at(now)
    earlier = (line.order.partition("+")[0] for line in deployment.store.history.recent(address) if line.order)
    order = id_.zfill(20) if id_ else f"{max(earlier, default='')}+{now:.0f}"
    return Message(key, id_, address, Author(author.id, author.name, time_zone=author.time_zone), "", now, order)


def lost_access(found: Authorization | None) -> Phrase | None:
    """Why nothing can run in a person's name any more. A failed look-up is no such reason."""
    if found is None:
        return phrase("reason.left_room")
    return phrase("reason.removed") if found.objection and not found.failure else None


def admit(
    transaction: Transaction,
    installation: Installation,
    message: Message,
    objection: Phrase | None,
    echo: Phrase | None,
) -> Change:
    """Returns the task for `open_task`, started or refused. The room is shown any `echo` in place of a message.

    No limit on the rate or on waiting tasks applies, so the caller has to bound how many it starts.
    """
    transaction.also(lambda batch: batch.count_request(message))
    admitted = _started_or_refused(transaction, installation, message, objection)
    if echo is None:
        return admitted
    return change(admitted.task.replace(request_id=message.key, echoed=True), Echo(echo), *admitted.effects)


def _started_or_refused(
    transaction: Transaction, installation: Installation, message: Message, objection: Phrase | None
) -> Change:
    scope = admission.scope_of(transaction, installation, message.address)
    task = Task.of(message, scope, (), State.DONE, transaction.now)
    if objection:
        return refuse(task, objection)
    try:
        route = admission.route(transaction, message, scope, None, was_asked=False)
    except Refusal as refusal:
        return refuse(task, refusal.why)
    if route.plan:  # or each run would open a room
        route = route._replace(plan=route.plan.replace(place="here"))
    task = Task.of(message, scope, route.bots, State.WAITING, transaction.now)
    task = admission.with_needs(transaction, message, route.taken_by(task))
    briefer = message.with_quotations(lambda quote: quote.replace(text=excerpt(quote.text, _QUOTED_IN_HISTORY)))
    line = Line.of(briefer).replace(id="")
    transaction.also(lambda batch: batch.put_line(message.address, line.replace(stamp=batch.stamp(task.id))))
    return change(task.replace(has_gap=PLATFORMS[message.address.platform].has_history), Start(task.id, task.run))
