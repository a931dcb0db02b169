"""Routes a request to its bots, and checks it against the limits on size, rate and waiting tasks."""

import re
from typing import NamedTuple

from threadcrew.deployment import Deployment
from threadcrew.domain.bots.catalog import CONCIERGES_CARD, Card, Catalog
from threadcrew.domain.files.file import MAX_FILES, MB, Unread, named_in
from threadcrew.domain.messages.conversations import Conversation
from threadcrew.domain.messages.message import MAX_MESSAGE_CHARS, Address, Message
from threadcrew.domain.messages.posts import Posted
from threadcrew.domain.messages.routing import CONCIERGE_IN_CHINESE, MAX_CHAIN_STEPS, closest, is_empty, leading_names
from threadcrew.domain.people.installations import Installation
from threadcrew.domain.phrases import Refusal
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.task.origins import Scope
from threadcrew.domain.task.plans import Plan, steps_for
from threadcrew.domain.task.task import Needs, State, Task
from threadcrew.intake.chinese_names import with_plain_names
from threadcrew.platforms import PLATFORMS
from threadcrew.platforms.content import unreadable_kinds
from threadcrew.store import Store
from threadcrew.tasks.transaction import Transaction

_NOT_FOR_THEM = ("objection.forbidden", "objection.for_owners", "objection.not_offered", "objection.not_lent")
_LATE_AFTER_S = 3
"""Slack retries an event after this long. Few write a follow-up sooner, and reading the thread slows the answer."""
_BACKLOG_AFTER_S = 120
_FILE_NAME = re.compile(r"\w\.[A-Za-z0-9]")


class Route(NamedTuple):
    bots: tuple[str, ...]
    rule: str
    host: str | None
    """The first bot's host."""
    plan: Plan | None = None
    """The plan of the saved crew that the request names."""

    def taken_by(self, task: Task) -> Task:
        if self.plan is None:
            return task.replace(steps=steps_for(self.bots))
        return task.replace(steps=self.plan.steps, plan=self.plan, lacks_request=False)


def scope_of(transaction: Transaction, installation: Installation, address: Address) -> Scope:
    if task_room := transaction.task_room(address):
        return task_room.scope
    if PLATFORMS[address.platform].own_app and (room := transaction.store.rooms.get(address.room)):
        return Scope(installation.key, room.first_conversation)
    return Scope(installation.key, address.room if address.installation == installation.id else installation.id)


def with_names_read(deployment: Deployment, message: Message, scope: Scope, *, may_look_up: bool) -> Message:
    """Puts a space after each leading Chinese name: a bot's, a crew's, or the author's name for the concierge."""
    store = deployment.store

    def known(guesses: list[str]) -> list[str]:
        catalog, own = store.bots.catalog(scope, message.author), _concierges_name(store, message)
        names = [*(name for name, card in store.bots.cards_named(guesses).items() if catalog.holds(card)), own]
        if not {*names, CONCIERGE_IN_CHINESE}.isdisjoint(guesses):
            return names
        from threadcrew.tasks import saved_crews  # a bot's name costs neither the import nor the reads

        return list(saved_crews.visible(deployment, message.address, message.author, guesses, may_look_up=may_look_up))

    return message.replace(text=with_plain_names(message.text, known))


def route(
    transaction: Transaction,
    message: Message,
    scope: Scope,
    quoted: Posted | None,
    *,
    was_asked: bool,
    may_look_up: bool = True,
) -> Route:
    """Without `may_look_up`, it raises `NeedsLookups` if the request may be for another room's crew."""
    leading, _ = leading_names(message.text, message.bots)
    names = message.bots or leading
    check_size(message)
    if len(names) > MAX_CHAIN_STEPS:
        raise Refusal("too_many_steps", limit=MAX_CHAIN_STEPS)
    conversation = transaction.conversation(message.address.conversation)
    store, catalog = transaction.store, transaction.store.bots.catalog(scope, message.author)
    if bots := names or ((quoted.bot,) if quoted and quoted.bot else ()):
        rule = "named" if names else "reply"
        cards = store.bots.cards_named(bot for bot in bots if bot != CONCIERGE)
    else:
        bot, rule, cards = _default(store, conversation, catalog, was_asked=was_asked)
        bots = (bot,)
    try:
        bots = tuple(_checked(store, name, cards.get(name), catalog, message) for name in bots)
    except Refusal:
        from threadcrew.tasks import saved_crews  # a bot's name costs neither the import nor the reads

        crew = saved_crews.to_run(transaction.deployment, message.address, catalog, names, may_look_up=may_look_up)
        if crew is None:
            raise
        return Route(tuple(step.bot for step in crew.plan.steps), "saved_crew", None, crew.plan_to_run)
    if is_empty(message) and not PLATFORMS[message.address.platform].splits_within_s:  # there the rest may yet come
        raise Refusal("empty")
    if message.author.home:
        _check_budget(transaction, Task.of(message, scope, bots, State.WAITING, transaction.now))
    return Route(bots, rule, cards[bots[0]].host if bots[0] in cards else None)


def _check_budget(transaction: Transaction, task: Task) -> None:
    """Refuses a guest's request at a cap. One of our own people's pauses instead, since an owner will see it."""
    from threadcrew.tasks import ledger  # a plain request's cold start does without it

    if why := ledger.reached_cap(transaction.deployment, ledger.payer(task)):
        raise Refusal("over_budget", reason=why)


def answering(store: Store, conversation: Conversation, catalog: Catalog) -> str:
    """The bot that would get this author's next message, if that names no bot and quotes nothing."""
    questions = conversation.questions_about(catalog.author.id, None).values()
    return _default(store, conversation, catalog, was_asked=any(asked.is_last_word for asked in questions))[0]


def _default(
    store: Store, conversation: Conversation, catalog: Catalog, *, was_asked: bool
) -> tuple[str, str, dict[str, Card]]:
    """Chooses a bot for a message that names none. Returns it, the rule that chose it, and the cards read."""
    author, last = catalog.author.id, conversation.follow_up_bot
    if was_asked:
        return CONCIERGE, "question", {}
    if author in conversation.crews.values():  # it may be about their crew, in any words
        return CONCIERGE, "crew", {}
    if last is None:
        return CONCIERGE, "concierge", {}
    named = [] if last == CONCIERGE else [last]
    # Whoever has asked a peer's bot hears from its home that it is closed, and gets no other in its place.
    is_last_caller = author == conversation.last_caller
    cards = store.bots.cards_named(named) if is_last_caller else store.bots.cards_planned(named, catalog)
    objection = catalog.objection(last, cards.get(last))
    if objection and (objection.key in _NOT_FOR_THEM or last not in (*cards, CONCIERGE)):  # they have not asked for it
        return CONCIERGE, "concierge", {}
    return last, "follow-up", cards


def with_needs(transaction: Transaction, message: Message, task: Task) -> Task:
    """Adds what the platform worker has to fetch for this message, and the parts of it that could not be read."""
    address, platform = message.address, PLATFORMS[message.address.platform]
    catches_up = platform.has_history and _may_be_outdated(transaction, message)
    names_a_file = _FILE_NAME.search(message.text) and named_in(message.text, transaction.store.history.recent(address))
    follow_ups = bool(task.needs and task.needs.follow_ups) or _may_be_overtaken(transaction, message)
    has_needs = catches_up or follow_ups or message.all_attachments or names_a_file
    needs = Needs(history=catches_up, follow_ups=follow_ups) if has_needs else None
    kinds = unreadable_kinds("\n".join([message.text, *(quote.text for quote in message.quotations)]))
    missing = tuple(dict.fromkeys((*task.missing, *(Unread(kind, "part") for kind in kinds[:MAX_FILES]))))
    has_gap = catches_up or (platform.has_history and not platform.hears_everything)
    return task.replace(needs=needs or task.needs, missing=missing, has_gap=has_gap)


def _may_be_outdated(transaction: Transaction, message: Message) -> bool:
    """Whether what we have stored of a message's thread or direct chat may lack earlier messages or their edits."""
    address, platform = message.address, PLATFORMS[message.address.platform]
    conversation = transaction.conversation(address.conversation)
    if address.thread:
        is_known = platform.hears_everything and platform.reports_edits and conversation.is_whole
        return address.thread != message.id and not is_known
    is_direct = platform.is_direct_chat(address.room, message.author.id)
    return is_direct and bool(conversation.last_answers) and not platform.reports_edits


def _may_be_overtaken(transaction: Transaction, message: Message) -> bool:
    """Whether follow-ups may have come before a thread's late first request, and so have been dropped."""
    address, platform = message.address, PLATFORMS[message.address.platform]
    is_late = message.sent_at < transaction.now - _LATE_AFTER_S
    if not (is_late and address.thread and platform.has_history and platform.hears_everything):
        return False
    return transaction.conversation(address.conversation).follow_up_bot is None


def is_over_rate(transaction: Transaction, message: Message, *, spare: int = 0) -> bool:
    limit, since = transaction.limits.requests_per_author_per_minute + spare, transaction.now - 60
    count = transaction.store.counts.requests_of_author(message.address.platform, message.author.id, since, limit)
    return count >= limit


def check_rate(transaction: Transaction, message: Message) -> None:
    if is_over_rate(transaction, message):
        raise Refusal("rate", limit=transaction.limits.requests_per_author_per_minute)


def check_waiting(transaction: Transaction, message: Message, route: Route) -> None:
    """Limits the tasks that wait. A request that can start at once is exempt, and so is a backlog after an outage."""
    if message.sent_at < transaction.now - _BACKLOG_AFTER_S:
        return
    if transaction.conversation(message.address.conversation).turn is None and not _waits_for_host(transaction, route):
        return
    store, bot = transaction.store, route.bots[0]
    by_author, by_bot = transaction.limits.waiting_per_author, transaction.limits.waiting_per_bot
    if store.counts.waiting_of_author(message.address.platform, message.author.id, by_author) >= by_author:
        raise Refusal("waiting_per_author", limit=by_author)
    if store.counts.waiting_for_bot(bot, by_bot) >= by_bot:
        raise Refusal("waiting_per_bot", bot=bot, limit=by_bot)


def _waits_for_host(transaction: Transaction, route: Route) -> bool:
    host = route.host and transaction.store.hosts.get(route.host)
    return bool(
        host and (not host.is_present(transaction.now) or transaction.store.counts.waiting_for_bot(route.bots[0], 1))
    )


def check_size(message: Message) -> None:
    platform = PLATFORMS[message.address.platform]
    if len(message.text) > MAX_MESSAGE_CHARS:
        raise Refusal("too_long", limit=MAX_MESSAGE_CHARS)
    if len(message.all_attachments) > 2 * MAX_FILES:
        raise Refusal("too_many_files", limit=2 * MAX_FILES)
    for attachment in message.all_attachments:
        if attachment.size > platform.largest_download:
            limit = platform.largest_download // MB
            raise Refusal("file_too_large", name=attachment.name, limit=limit, platform=platform.title)


def _checked(store: Store, name: str, card: Card | None, catalog: Catalog, message: Message) -> str:
    """Returns the bot that a name means, or raises `Refusal`. An author may have named their own concierge."""
    why = catalog.objection(name, card)
    if why is None:
        return name
    usable = [other.name for other in catalog.usable([*store.bots.cards_for(catalog), CONCIERGES_CARD])]
    if not usable:
        raise Refusal("no_bots")
    if CONCIERGE in usable and _concierges_name(store, message) == name:
        return CONCIERGE
    raise Refusal("bot", reason=why, closest=", ".join(f"@{other}" for other in closest(name, usable)))


def _concierges_name(store: Store, message: Message) -> str:
    return store.people.preferences(message.address.platform, message.author.id).name.lower()
