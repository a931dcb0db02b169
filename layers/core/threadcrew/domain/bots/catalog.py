"""Bots' cards, and the rules for which bots a request may use."""

from collections.abc import Iterable

from threadcrew.domain.messages.message import Address, Author
from threadcrew.domain.people import access
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.record import Record
from threadcrew.domain.settings import BUILDER, CONCIERGE
from threadcrew.domain.task.origins import Origin, Scope

EVERY_ROOM = ""
EVERY_PEER = "*"
_MOST_ROOM_INDEXES = 20
"""A card with more rooms goes into the global index, since all its copies are written in one transaction."""


class Outside(Record, frozen=True):
    """What other deployments may do with one of our bots. The settings are independent of each other."""

    discoverable: bool = False
    callable: bool = False
    peers: tuple[str, ...] | None = None
    people: tuple[str, ...] | None = None
    rooms: tuple[str, ...] | None = None
    """Entries of `people` and `rooms` are "peer/id". In an offer, a list that is None allows everyone."""

    @property
    def as_offered(self) -> "Outside":
        """The rules as peers get them: open only to the peers that a list names, unless `peers` has `EVERY_PEER`."""
        if self.peers is None:
            named = (each.partition("/")[0] for each in (*(self.people or ()), *(self.rooms or ())))
            return self.replace(peers=tuple(dict.fromkeys(named)))
        return self.replace(peers=None) if EVERY_PEER in self.peers else self

    def admits(self, peer: str, person: str, room: str) -> bool:
        rules = (self.peers, peer), (self.people, f"{peer}/{person}"), (self.rooms, f"{peer}/{room}")
        return self.callable and all(allowed is None or name in allowed for allowed, name in rules)


class Card(Record, frozen=True):
    """A bot's description and access rules: all that is known about it outside its own prompt."""

    name: str
    text: str = ""
    enabled: bool = True
    rooms: tuple[str, ...] | None = None
    host: str | None = None
    approvers: tuple[str, ...] = ()
    people: tuple[str, ...] | None = None
    roles: tuple[str, ...] | None = None
    origin: Origin | None = None
    version: int = 0
    outside: Outside = Outside()
    home: str | None = None
    """The peer that owns the bot, if this card only refers to another deployment's."""

    @classmethod
    def referring_to(cls, name: str, text: str = "") -> "Card":
        """Makes the card for another deployment's bot, named `bot.peer`. It is in no room until it is added."""
        return cls(name, text, rooms=(), home=name.rpartition(".")[2])

    @property
    def is_for_owners(self) -> bool:
        """Whether only owners may use the bot: it runs on a host, and no rule admits anyone else."""
        return self.host is not None and self.people is None and self.roles is None

    @property
    def name_at_home(self) -> str:
        return self.name.partition(".")[0]

    @property
    def id(self) -> str:
        """The key of the bot's memory, workspace and memberships. A later bot of the same name has another."""
        return f"{self.name}-{self.origin.serial}" if self.origin else self.name

    @property
    def room_indexes(self) -> tuple[str, ...]:
        """The indexes that hold a copy of an enabled card for listing: one for each room, or the global one."""
        if not self.enabled or self.name == CONCIERGE:
            return ()
        return (EVERY_ROOM,) if self.rooms is None or len(self.rooms) > _MOST_ROOM_INDEXES else tuple(set(self.rooms))

    def may_be_lent_by(self, admin: Author) -> bool:
        """Whether a room's admin who may use the bot may also let a guest use it.

        Only an owner lends a bot that is for some people alone. Nobody lends a peer's, which was offered to our people,
        or one on a host, whose agent keeps its own files and memory and can write there without asking.
        """
        is_for_all = self.people is None and self.roles is None
        return not (self.host or self.home) and (is_for_all or access.runs_the_deployment(admin))

    def is_at_home_in(self, scope: Scope) -> bool:
        """Whether the card itself puts the bot in this room. Room ids are unique only within an installation."""
        is_foreign = self.origin and self.origin.scope and self.origin.scope.installation != scope.installation
        return not is_foreign and (self.rooms is None or scope.room in self.rooms)


class TaskRoom(Record, frozen=True):
    """A room that we made for one plan."""

    address: Address
    task: str
    author: str
    scope: Scope


class Roster(Record, frozen=True):
    """The changes that owners have made to one room's list of bots, by bot id."""

    members: dict[str, bool] = {}
    """True for a bot that was added, False for one that was removed."""
    disabled: tuple[str, ...] = ()
    version: int = 0

    @property
    def references(self) -> list[str]:
        """The names of other deployments' bots that were added to the room."""
        return sorted(name for name, is_in in self.members.items() if is_in and "." in name)

    @property
    def guesses(self) -> list[str]:
        """The possible names of our bots that were added. An id is a name, or a name, a dash and a serial."""
        added = (id_ for id_, is_in in self.members.items() if is_in and "." not in id_)
        return [name for id_ in added for name in (id_, id_.rpartition("-")[0]) if name]

    def after(self, action: str, bot: str) -> "Roster":
        others = tuple(name for name in self.disabled if name != bot)
        if action in ("add", "remove"):
            return self.replace(members=self.members | {bot: action == "add"}, disabled=others)
        return self.replace(disabled=(*others, bot) if action == "disable" else others)

    def without(self, bot: str) -> "Roster":
        members = {id_: is_in for id_, is_in in self.members.items() if id_ != bot}
        return self.after("enable", bot).replace(members=members)


class Catalog(Record, frozen=True):
    """The bots of one room, for one author."""

    scope: Scope
    author: Author
    roster: Roster = Roster()
    named: tuple[str, ...] | None = None
    """For an event's task, the only bots that may work on a host or at a peer."""
    lent: tuple[str, ...] = ()
    lender: Author | None = None
    """For a guest: the ids of the bots that were lent to them, and the admin by whose rights they use those."""

    def may_reach_out(self, bot: str) -> bool:
        return self.named is None or bot in self.named

    def holds(self, card: Card) -> bool:
        is_listed = self.roster.members.get(card.id, card.is_at_home_in(self.scope))
        return is_listed and (self.scope.only is None or card.name in (*self.scope.only, CONCIERGE))

    def objection(self, name: str, card: Card | None) -> Phrase | None:
        """Why the author may not use this bot here. Checked at intake, for a plan, on confirming and at each step."""
        card = CONCIERGES_CARD if name == CONCIERGE else card
        if self.author.home:
            return None if card and self._is_lent(card) else phrase("objection.not_lent", bot=name)
        if card is None or not self.holds(card):
            return phrase("objection.unknown", bot=name)
        if not card.enabled or card.id in self.roster.disabled:
            return phrase("objection.disabled", bot=name)
        if (card.host or card.home) and not self.may_reach_out(name):
            return phrase("objection.not_named_by_trigger", bot=name)
        if card.is_for_owners and not (self.author.owner or access.is_creator(self.author, card.origin)):
            return phrase("objection.builds_for_owners" if name == BUILDER else "objection.for_owners", bot=name)
        if access.is_listed(self.author, card.people, card.roles):
            return None
        if card.home:
            return phrase("objection.not_offered", bot=name, home=card.home)
        return phrase("objection.forbidden", bot=name)

    def usable(self, cards: Iterable[Card]) -> list[Card]:
        return [card for card in cards if not self.objection(card.name, card)]

    def _is_lent(self, card: Card) -> bool:
        if not (self.lender and card.id in self.lent and card.may_be_lent_by(self.lender)):
            return False
        return self.replace(author=self.lender).objection(card.name, card) is None


CONCIERGES_CARD = Card(CONCIERGE)
