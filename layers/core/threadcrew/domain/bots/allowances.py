"""What a person may pass on to a bot of theirs: what the owners offer, and what the bots that they may use have."""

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
    """The freest first. None of them was itself made by asking, so nothing outlives its source by being passed on."""

    @classmethod
    def of(cls, creator: str, offered: NewBots, usable: Iterable[BotVersion]) -> "Allowance":
        lenders = (each for each in usable if each.bot.lenders is None)
        return cls(creator, offered, tuple(sorted(lenders, key=lambda each: _rank(each.card))))

    @property
    def grants(self) -> list[Permission]:
        lent = (grant for each in self.lenders for grant in grants_of(each.bot, each.card))
        return list(dict.fromkeys([*self._free, *lent]))

    def material(self, grant: Permission) -> Material | None:
        if (source := self._permission_source(grant)) is None:
            return None
        materials = source.bot.skills if grant.sort == "skill" else source.bot.knowledge
        return next(each for each in materials if each.name == grant.name)

    def lacks(self, grants: Iterable[Permission]) -> Permission | None:
        return next(
            (grant for grant in grants if not (_is_among(grant, self._free) or self._permission_source(grant))), None
        )

    def behind(self, grants: Iterable[Permission]) -> list[Card]:
        """The bots from which these would be lent."""
        lenders = (self._permission_source(grant) for grant in grants if not _is_among(grant, self._free))
        return list({each.card.name: each.card for each in lenders if each}.values())

    def guarded(self, card: Card, grants: Iterable[Permission]) -> Card:
        """What is kept to some people stays with the creator alone, and what has approvers keeps them."""
        lenders = self.behind(grants)
        if any(map(_is_kept, lenders)):
            card = card.replace(people=(self.creator,))
        approvers = [set(each.approvers) for each in lenders if each.approvers]
        return card.replace(approvers=tuple(sorted(set.intersection(*approvers)))) if approvers else card

    def to(self, card: Card) -> "Allowance":
        """Only what this bot can have without getting anyone round a rule."""
        is_private = card.people == (self.creator,) and card.roles is None

        def may_lend(source: Card) -> bool:
            has_its_approvers = bool(card.approvers) and set(card.approvers) <= set(source.approvers)
            return (is_private or not _is_kept(source)) and (has_its_approvers or not source.approvers)

        return self.replace(lenders=tuple(each for each in self.lenders if may_lend(each.card)))

    def applied_to(self, bot: Bot) -> Bot:
        """Without what is no longer allowed, and with its materials as their lenders have them now."""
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

    def _permission_source(self, grant: Permission) -> BotVersion | None:
        return next((each for each in self.lenders if _is_among(grant, grants_of(each.bot, each.card))), None)


def _is_among(grant: Permission, grants: Iterable[Permission]) -> bool:
    names = [each.name for each in grants if each.sort == grant.sort]
    return covers(names, grant.name) if grant.sort == "tool" else grant.name in names


def _is_kept(card: Card) -> bool:
    return card.people is not None or card.roles is not None


def _rank(card: Card) -> tuple[int, str]:
    """Two bots can have a document of one name, and the table gives them in any order."""
    return _is_kept(card) + bool(card.approvers), card.name
