"""`triggers` in a chat, and the yes to a drafted trigger. A room is shown no secret, and only its own triggers."""

from threadcrew.domain.messages.message import Address, Message
from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.phrases import Phrase, Refusal, phrase, with_rest_counted
from threadcrew.domain.task.attempt_results import Command
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.origins import Scope
from threadcrew.domain.task.task import Task
from threadcrew.domain.triggers import definitions
from threadcrew.domain.triggers.orders import TriggerOrder
from threadcrew.domain.triggers.trigger import Trigger, Webhook
from threadcrew.features.triggers import making
from threadcrew.platforms import platform_at
from threadcrew.store import Store
from threadcrew.tasks import direct_notices
from threadcrew.tasks.transaction import Transaction

_MOST_LISTED = 30
_LONGEST_LISTED_REQUEST = 100


def obey(transaction: Transaction, asker: Task, command: Command) -> Change:
    making.check_may(asker.author)
    if command.verb == "triggers":
        return change(asker, Notice(_listing(transaction, asker.address)))
    if (trigger := transaction.store.triggers.get(command.text.lower())) is None:
        raise Refusal("no_such_trigger")
    if command.verb == "triggers_secret":
        return change(asker, Notice(_renew_secret(transaction, asker, trigger)))
    outcome = making.act(transaction, trigger, command.verb.removeprefix("triggers_"), asker.author.id)
    if not is_of(trigger, asker.address):
        making.announce(transaction, trigger, asker.author, outcome)
    return change(asker, Notice(outcome))


def fits(store: Store, _scope: Scope, message: Message, command: Command) -> bool:
    """Whether the command names a trigger of this room."""
    trigger = store.triggers.get(command.text.lower())
    return bool(trigger and is_of(trigger, message.address))


def confirm(transaction: Transaction, asker: Task, task: Task) -> None:
    """Carries out the order that its author has confirmed. The checks are repeated, since time has passed."""
    if not isinstance(order := task.intent, TriggerOrder):
        return
    making.check_may(asker.author)
    if asker.author.id != task.author.id:  # it would run as someone who has not agreed
        raise Refusal("trigger_not_yours")
    present = transaction.store.triggers.get(order.definition.name)
    if (present and present.definition) != order.before:
        raise Refusal("trigger_changed", name=order.definition.name)
    if present and order.action in making.ACTIONS:
        outcome = making.act(transaction, present, order.action, asker.author.id)
    else:
        outcome = _define(transaction, asker, task, order, present)
    transaction.apply(change(task, Notice(outcome)))


def is_of(trigger: Trigger, place: Address) -> bool:
    """Whether a trigger is of this room, and not of another thread in it that may be private."""
    is_hidden = platform_at(place).has_private_threads and trigger.address.thread not in ("", place.thread)
    return trigger.address.room_key == place.room_key and not is_hidden


def _define(transaction: Transaction, asker: Task, task: Task, order: TriggerOrder, present: Trigger | None) -> Phrase:
    store = transaction.store
    if asker.author.via_limited_token:  # a trigger would outlast a leaked token
        raise Refusal("trigger_by_limited_token")
    if fault := making.fault(store, store.bots.catalog(task.scope, task.author), order.definition, is_new=not present):
        raise Refusal("no_trigger", reason=fault.why)
    trigger = making.defined(present, order.definition, transaction.now)
    outcome = phrase(f"trigger_done.{order.action}", name=trigger.name, person=trigger.author.name)
    if definitions.lacks_secret(trigger):
        return phrase("trigger_done.and", first=outcome, then=_store_with_secret(transaction, asker, trigger))
    making.store(transaction, trigger, asker.author.id)
    return outcome


def _renew_secret(transaction: Transaction, asker: Task, trigger: Trigger) -> Phrase:
    making.check_is_made(trigger)
    if not isinstance(trigger.source, Webhook):
        raise Refusal("trigger_has_no_secret")
    if (trigger.address.platform, trigger.author.id) != (asker.address.platform, asker.author.id):
        raise Refusal("trigger_secret_not_yours", name=trigger.name)
    if platform_at(asker.address).own_app:
        return _in_the_console(transaction, trigger)
    return _store_with_secret(transaction, asker, trigger)


def _store_with_secret(transaction: Transaction, asker: Task, trigger: Trigger) -> Phrase:
    """Stores a webhook, and sends a new secret to the asker's direct chat where that can be done. Says which it did.

    The web chat stores and exports its posts, so it gets none. A yes that a model has understood is carried out by a
    function without the platform key.
    """
    url, is_web_chat = definitions.url_of(trigger, transaction.settings.url) or "", platform_at(asker.address).own_app
    if is_web_chat or asker.steps:
        making.store(transaction, trigger, asker.author.id)
        on_request = phrase("trigger_secret.on_request", name=trigger.name, url=url)
        return _in_the_console(transaction, trigger) if is_web_chat else on_request
    secret = making.new_secret()
    trigger = trigger.replace(sealed_secret=transaction.encrypt(secret, "trigger"))
    making.store(transaction, trigger, asker.author.id, has_new_secret=True)
    words = phrase("trigger_secret.shown", name=trigger.name, url=url)
    sealed = words.replace(sealed={"secret": transaction.encrypt(secret, "post")})
    transaction.send(direct_notices.for_person(asker.address, asker.author.id, sealed))
    return phrase("trigger_secret.sent", name=trigger.name, url=url)


def _in_the_console(transaction: Transaction, trigger: Trigger) -> Phrase:
    url = transaction.settings.url
    page = f"{url}/#/console/schedules/triggers"
    return phrase("trigger_secret.in_console", url=definitions.url_of(trigger, url) or "", page=page)


def _listing(transaction: Transaction, place: Address) -> Phrase:
    triggers = transaction.store.triggers.all()
    here = [each for each in triggers if is_of(each, place)]
    lines = with_rest_counted([_line(each, transaction.settings.url) for each in here[:_MOST_LISTED]], len(here))
    listed = phrase("trigger_list.all", triggers=lines) if here else phrase("trigger_list.none")
    elsewhere = phrase("trigger_list.elsewhere", count=len(triggers) - len(here))
    return phrase("trigger_done.and", first=listed, then=elsewhere) if len(triggers) > len(here) else listed


def _line(trigger: Trigger, deployments_url: str) -> Phrase:
    source, request = definitions.source_in_words(trigger.source), trigger.request
    if url := definitions.url_of(trigger, deployments_url):
        source = phrase("trigger_list.at", source=source, url=url)
    if len(request) > _LONGEST_LISTED_REQUEST:
        request = request[:_LONGEST_LISTED_REQUEST] + "…"
    state = "without_secret" if trigger.state == "active" and definitions.lacks_secret(trigger) else trigger.state
    return phrase(
        "trigger_list.line" if trigger.made_by else "trigger_list.configured",
        name=trigger.name,
        source=source,
        person=definitions.person_in_words(trigger),
        request=request or phrase("trigger_list.for_waits"),
        state=phrase(f"trigger_list.{state}", reason=trigger.reason or ""),
    )
