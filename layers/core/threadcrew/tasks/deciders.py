"""Who can decide on an approval, and the copies of its post for those who may not see the task's room."""

from collections.abc import Iterable, Iterator
from itertools import islice

from threadcrew.domain.messages.message import Address, platform_of
from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.people import access, origin_rules
from threadcrew.domain.people import person as people
from threadcrew.domain.people.accounts import Account, account_of
from threadcrew.domain.people.person import Person
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import Settings
from threadcrew.domain.task import approval_posts, questions
from threadcrew.domain.task.effects import Effect, Elsewhere
from threadcrew.domain.task.placements import Approval, Deciders
from threadcrew.domain.task.task import Task
from threadcrew.platforms import PLATFORMS, direct_chat, direct_chat_beside
from threadcrew.platforms.web import inbound as web
from threadcrew.store import Store
from threadcrew.tasks import bot_resolution

_MOST_ASKED = 10
"""Each place gets up to two posts in one transaction, which writes at most 100 items."""


def of(store: Store, settings: Settings, task: Task, approval: Approval) -> Deciders:
    """Returns who can decide on an approval, and where to ask them. If the author can, nobody else is asked."""
    card = bot_resolution.card(store, task)
    listed = card.approvers if card else ()
    approvers = _approvers(store, settings, listed)
    is_foreign = task.caller or task.author.home
    author = None if is_foreign or approval.publishes else task.author.id
    names = dict.fromkeys(_name(store, person) for person in approvers)
    present = _own_rooms_of_members(store, task.address)
    if access.may_answer(task.author, author, listed) and not is_foreign:
        named = tuple(names) if listed or not author else (task.author.name,)
        return Deciders(approval.token, named, present=(task.author.id,) if present else ())
    places = list(_places(store, settings, task, approvers))
    if not (task.caller and places):  # a peer's calls reach the owners only in place of approvers
        places += _owners_places(store, settings, task)
    here = tuple(place.room for place in dict.fromkeys(places) if place in present)
    elsewhere = (place for place in dict.fromkeys(places) if place not in present)
    return Deciders(approval.token, tuple(names), tuple(islice(elsewhere, _MOST_ASKED)), here)


def copies(before: Task | None, task: Task, effects: Iterable[Effect]) -> Iterator[Elsewhere]:
    """An approval's post is opened and closed in each place that was first asked, whoever may decide by then."""
    known = (each.deciders for each in (before, task) if each and each.deciders)
    places = {questions.slot(each.token): each.asked_in for each in known}
    for notice in (effect for effect in effects if isinstance(effect, Notice)):
        for address in places.get(notice.slot or "", ()):
            slot = f"{notice.slot}:{address.room_key}"
            copy = notice.replace(phrase=_for_outsiders(task, notice.phrase), slot=slot)
            yield Elsewhere(address, copy.replace(asked_in=task.outlet) if notice.digest and not task.caller else copy)


def _for_outsiders(task: Task, words: Phrase) -> Phrase:
    """Words an approval for another room. The bot's reason is left out if it could repeat a conversation of ours."""
    if task.caller:
        return phrase("approval.for_a_call", peer=task.caller.peer, person=task.author.name, approval=words)
    return phrase("approval.from_elsewhere", person=task.author.name, approval=approval_posts.without_reason(words))


def _approvers(store: Store, settings: Settings, ids: tuple[str, ...]) -> list[Person]:
    """The configuration names people without their platform. Those who have been removed are left out."""
    accounts, apps = store.accounts.named(ids), dict.fromkeys(map(platform_of, settings.apps))
    identities = [accounts[id_].identity for id_ in ids if id_ in accounts]
    identities += [people.identity(name, id_) for id_ in ids for name in apps if PLATFORMS[name].can_write_to(id_)]
    return [person for person in store.people.many(identities).values() if not person.removed]


def _name(store: Store, person: Person) -> str:
    account = (id_ := account_of(person)) and store.accounts.get(id_)
    return account.name if account else person.name or store.tasks.last_name_of(person.identity) or person.id


def _places(store: Store, settings: Settings, task: Task, approvers: list[Person]) -> Iterator[Address]:
    """Yields the approvers' own rooms in the web chat and their direct chats, for all their linked identities."""
    yield from map(web.address, sorted(store.accounts.named(filter(None, map(account_of, approvers)))))
    for platform, _, id_ in (identity.partition(":") for person in approvers for identity in person.identities):
        key = task.address.app if platform == task.address.platform else platform
        if (app := settings.apps.get(key)) and PLATFORMS[platform].can_write_to(id_):
            yield direct_chat(platform, app, id_, task.address.installation)


def _owners_places(store: Store, settings: Settings, task: Task) -> list[Address]:
    """Ownership is not shared by linked identities, so each owner is asked only where they are one."""
    accounts = (account for account in store.accounts.after("") if _is_owner(store, settings, account))
    places = [(account.identity, web.address(account.id)) for account in accounts]
    for key, app in settings.apps.items():
        platform = platform_of(key)
        chats = ((id_, direct_chat(platform, app, id_, task.address.installation)) for id_ in app.owners)
        places += [(people.identity(platform, id_), chat) for id_, chat in chats]
    if installation := store.installations.get(task.address.installation_key):
        chats = ((id_, direct_chat_beside(task.address, id_)) for id_ in installation.owners)
        places += [(people.identity(installation.platform, id_), chat) for id_, chat in chats]
    known = store.people.many(identity for identity, _ in places)
    return [place for identity, place in places if not known[identity].removed]


def _is_owner(store: Store, settings: Settings, account: Account) -> bool:
    if account.owner and account.origin:
        return origin_rules.with_ownership(settings, account, store.people.get(account.origin)).owner
    return account.owner


def _own_rooms_of_members(store: Store, address: Address) -> set[Address]:
    """Members of a room in the web chat see its post. Who is in another platform's room is not known here."""
    room = store.rooms.get(address.room) if address == web.address(address.room, address.thread) else None
    return set(map(web.address, room.accounts if room else ()))
