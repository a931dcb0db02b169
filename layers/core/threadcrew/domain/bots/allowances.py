"""The permissions that a person may give a bot of theirs: those the owners offer, and those of bots they may use."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from threadcrew.domain.bots.bot import Bot, BotVersion, Material, covers
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.record import Record
from threadcrew.domain.settings import DEFAULT_MODEL, NewBots

Sort = Literal["tool", "skill", "knowledge", "model", "host"]


class Permission(NamedTuple):
    sort: Sort
    name: str


def grants_of(bot: Bot, card: Card) -> Iterator[Permission]:
    yield Permission("host", card.host) if card.host else Permission("model", bot.model)
    yield from (Permission("tool", tool) for tool in bot.tools)
    yield from (Permission("skill", skill.name) for skill in bot.skills)
    yield from (Permission("knowledge", document.name) for document in bot.knowledge)


class Allowance(Record, frozen=True):
    creator: str
    offered: NewBots
    lenders: tuple[BotVersion, ...] = ()
    """The permission sources, least restricted first. Bots that borrow are excluded, so borrowing never chains."""

    @classmethod
    def of(cls, creator: str, offered: NewBots, usable: Iterable[BotVersion]) -> "Allowance":
        sources = (each for each in usable if each.bot.lenders is None)
        return cls(creator, offered, tuple(sorted(sources, key=lambda each: _rank(each.card))))

    @property
    def grants(self) -> list[Permission]:
        borrowed = (permission for each in self.lenders for permission in grants_of(each.bot, each.card))
        return list(dict.fromkeys([*self._free, *borrowed]))

    def material(self, permission: Permission) -> Material | None:
        if (source := self._permission_source(permission)) is None:
            return None
        materials = source.bot.skills if permission.sort == "skill" else source.bot.knowledge
        return next(each for each in materials if each.name == permission.name)

    def lacks(self, permissions: Iterable[Permission]) -> Permission | None:
        lacking = (each for each in permissions if not (_is_among(each, self._free) or self._permission_source(each)))
        return next(lacking, None)

    def behind(self, permissions: Iterable[Permission]) -> list[Card]:
        """The cards of the bots from which these permissions would be borrowed."""
        sources = (self._permission_source(each) for each in permissions if not _is_among(each, self._free))
        return list({each.card.name: each.card for each in sources if each}.values())

    def guarded(self, card: Card, permissions: Iterable[Permission]) -> Card:
        """Restricts a card like its permission sources: to the creator if one is limited, and to shared approvers."""
        sources = self.behind(permissions)
        if any(map(_is_restricted, sources)):
            card = card.replace(people=(self.creator,))
        approvers = [set(each.approvers) for each in sources if each.approvers]
        return card.replace(approvers=tuple(sorted(set.intersection(*approvers)))) if approvers else card

    def to(self, card: Card) -> "Allowance":
        """Narrows the allowance to the sources that this card can borrow from without bypassing their rules."""
        is_private = card.people == (self.creator,) and card.roles is None

        def is_usable_source(source: Card) -> bool:
            has_its_approvers = bool(card.approvers) and set(card.approvers) <= set(source.approvers)
            return (is_private or not _is_restricted(source)) and (has_its_approvers or not source.approvers)

        return self.replace(lenders=tuple(each for each in self.lenders if is_usable_source(each.card)))

    def applied_to(self, bot: Bot) -> Bot:
        """Removes from a bot what is no longer allowed, and updates its materials from their sources."""
        skills = (self.material(Permission("skill", each.name)) for each in bot.skills)
        knowledge = (self.material(Permission("knowledge", each.name)) for each in bot.knowledge)
        return bot.replace(
            model=self.offered.model if self.lacks([Permission("model", bot.model)]) else bot.model,
            tools=tuple(tool for tool in bot.tools if not self.lacks([Permission("tool", tool)])),
            skills=tuple(filter(None, skills)),
            knowledge=tuple(filter(None, knowledge)),
        )

    @property
    def _free(self) -> list[Permission]:
        return [
            *(Permission("model", model) for model in (self.offered.model, DEFAULT_MODEL)),
            *(Permission("tool", tool) for tool in self.offered.tools),
            *(Permission("host", host) for host in self.offered.hosts),
        ]

    def _permission_source(self, permission: Permission) -> BotVersion | None:
        return next((each for each in self.lenders if _is_among(permission, grants_of(each.bot, each.card))), None)


def _is_among(permission: Permission, permissions: Iterable[Permission]) -> bool:
    names = [each.name for each in permissions if each.sort == permission.sort]
    return covers(names, permission.name) if permission.sort == "tool" else permission.name in names


def _is_restricted(card: Card) -> bool:
    return card.people is not None or card.roles is not None


def _rank(card: Card) -> tuple[int, str]:
    """Sorts sources by restriction, then by name, so that the choice between two documents of one name is stable."""
    return _is_restricted(card) + bool(card.approvers), card.name
