"""`help`, `bots`, and what owners do to one room's bots."""

from collections.abc import Callable

from threadcrew.domain.audit import Audit
from threadcrew.domain.bots.catalog import CONCIERGES_CARD, Card, Catalog
from threadcrew.domain.messages.routing import closest
from threadcrew.domain.people import access
from threadcrew.domain.phrases import Phrase, Refusal, phrase, with_rest_counted
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.task.attempt_results import Command
from threadcrew.domain.task.task import Task
from threadcrew.store import Store
from threadcrew.tasks.commands import peer_directory
from threadcrew.tasks.transaction import Transaction

_MOST_LISTED = 30
_LONGEST_CARD = 100
_EVENTS = {
    "add": "room_bot_added",
    "remove": "room_bot_removed",
    "enable": "room_bot_enabled",
    "disable": "room_bot_disabled",
}


def listing(cards: list[Card], catalog: Catalog) -> Phrase:
    held = [card for card in (CONCIERGES_CARD, *cards) if catalog.holds(card)]
    usable = [card.name for card in catalog.usable(held)]
    lines = [_line(card, catalog) for card in held[:_MOST_LISTED]]
    key = "bots.none" if not usable else "bots.only_concierge" if usable == [CONCIERGE] else "bots.some"
    return phrase(key, bots=with_rest_counted(lines, len(held)))


def _line(card: Card, catalog: Catalog) -> Phrase:
    if why := catalog.objection(card.name, card):
        return phrase("bots.unusable", reason=why)
    about = phrase("bots.concierge") if card is CONCIERGES_CARD else card.text[:_LONGEST_CARD] or "—"
    if card.home:
        return phrase("offers.reference", bot=card.name, home=card.home, card=about)
    return phrase("bots.usable", bot=card.name, card=about)


def _list(transaction: Transaction, asker: Task, _: Command) -> Phrase:
    catalog = transaction.store.bots.catalog(asker.scope, asker.author)
    return listing(transaction.store.bots.cards_for(catalog), catalog)


def _search(transaction: Transaction, asker: Task, command: Command) -> Phrase:
    store = transaction.store
    catalog = store.bots.catalog(asker.scope, asker.author)
    peer_directory.check_may_search(store, catalog)
    return peer_directory.results(peer_directory.search(store, command.text), catalog)


def change(transaction: Transaction, catalog: Catalog, action: str, bot: str) -> Phrase:
    store, scope = transaction.store, catalog.scope
    if scope.only is not None:
        raise Refusal("task_room_is_fixed")
    card = Card.referring_to(bot) if "." in bot else _ours(store, bot)
    if action in ("add", "enable") and not card.enabled:
        raise Refusal("disabled_everywhere", bot=bot)
    may_add = access.may_add_bot(catalog.author, is_at_home=Catalog(scope, catalog.author).holds(card))
    if action == "add" and card.home is not None:
        peer_directory.check_may_refer(store, catalog, bot)
    elif action == "add" and not may_add:
        raise Refusal("kept_elsewhere", bot=bot)
    if action in ("enable", "disable") and not catalog.holds(card):
        raise Refusal("not_in_room", bot=bot)
    leaves_no_trace = action == "remove" and card.home is not None
    roster = catalog.roster.without(card.id) if leaves_no_trace else catalog.roster.after(action, card.id)
    transaction.also(lambda batch: batch.put_roster(scope, roster, card))
    transaction.note(f"{scope.installation}:{scope.room}", Audit(_EVENTS[action], catalog.author.id, bot))
    return phrase(f"bots.{action}", bot=bot)


def _ours(store: Store, bot: str) -> Card:
    card = CONCIERGES_CARD if bot == CONCIERGE else store.bots.cards_named([bot]).get(bot)
    if card is None:
        names = closest(bot, [CONCIERGE, *(card.name for card in store.bots.cards())])
        raise Refusal("no_such_bot", bot=bot, closest=", ".join(f"@{name}" for name in names))
    return card


def _change(transaction: Transaction, asker: Task, command: Command) -> Phrase:
    access.check_is_owner(asker.author)
    catalog, action = transaction.store.bots.catalog(asker.scope, asker.author), command.verb.removeprefix("bots_")
    return change(transaction, catalog, action, command.text.lower())


COMMANDS: dict[str, Callable[[Transaction, Task, Command], Phrase]] = {
    "help": lambda *_: phrase("command.help"),
    "bots": _list,
    "bots_search": _search,
    **{f"bots_{action}": _change for action in _EVENTS},
}
