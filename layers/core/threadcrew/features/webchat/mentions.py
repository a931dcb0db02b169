"""Checks the mentions that a client claims against the text and the room."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from threadcrew.domain.bots.catalog import CONCIERGES_CARD
from threadcrew.domain.denials import Denial
from threadcrew.domain.messages.routing import CONCIERGE_IN_CHINESE, leading_names
from threadcrew.domain.people.accounts import Account, Contact
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.text.literal_text import code_spans
from threadcrew.domain.webchat.rooms import Entry, Room
from threadcrew.features.webchat import membership
from threadcrew.intake.chinese_names import with_plain_names
from threadcrew.platforms.web import inbound
from threadcrew.store import Store
from threadcrew.tasks import saved_crews

_NAMES_LOOKED_UP = 20


class Mentioned(NamedTuple):
    people: dict[str, str]
    """Their names, by id."""
    bots: tuple[str, ...]
    """The bots, in the order in which they are to work."""


def verified(store: Store, room: Room, author: Account, text: str, claimed: Sequence[Contact]) -> Mentioned:
    """Checks claimed mentions. Bots' names at the start of a text count without a claim, as on any platform."""
    people = _names(store, room, (each.id for each in claimed if each.kind == "person"))
    bots = [each.id for each in claimed if each.kind == "bot"]
    first_person = min((position(name, text) or 0 for name in people.values()), default=None)
    leading = _leading(store, room, author, text[:first_person])
    names = {Contact("bot", bot): bot for bot in _bots_here(store, room, author, [*bots, *leading])}
    names |= {Contact("person", id_): name for id_, name in people.items()}
    for each in claimed:
        if each not in names or position(names[each], text, is_bot=each.kind == "bot") is None:
            raise Denial(
                "invalid", "bad_mention", f"The {each.kind} {each.id} is not in this room, or not in the text."
            )
    if not (leading and Contact("bot", leading[0]) in names):
        leading = ()
    later = sorted(set(bots) - set(leading), key=lambda bot: position(bot, text, is_bot=True) or 0)
    return Mentioned(people, (*leading, *later))


def after_edit(store: Store, room: Room, entry: Entry, text: str) -> tuple[str, ...]:
    """The people whom the edited text still names, and those whose name it has gained, unless two have that name."""
    bounds = [0, *(bound for span in code_spans(text) for bound in span), len(text)]
    prose = " ".join(text[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True))
    names = _names(store, room, room.members) if re.search("[@＠]", prose) else {}
    named = {id_: name.lower() for id_, name in names.items() if position(name, prose) is not None}
    counts = Counter(named.values())
    is_new = {id_: position(name, entry.text) is None and counts[name] == 1 for id_, name in named.items()}
    return tuple(id_ for id_ in named if id_ in entry.mentions or is_new[id_])


def bots_in(store: Store, room: Room, author: Account, text: str) -> list[str]:
    """Finds the bots that a guest's text mentions, in its order. A peer's word is not taken for them."""
    names = dict.fromkeys(name.lower().rstrip(".") for name in re.findall(r"[@＠]([\w.-]{1,65})", text))
    here = _bots_here(store, room, author, [*_leading(store, room, author, text), *names][:_NAMES_LOOKED_UP])
    places = {bot: at for bot in here if (at := position(bot, text, is_bot=True)) is not None}
    return sorted(places, key=places.__getitem__)


def position(name: str, text: str, *, is_bot: bool = False) -> int | None:
    """Finds a mention. Chinese has no spaces, so only other scripts make a name part of a longer word.

    "@writer.globex" does not mention our own writer.
    """
    no_peer = r"(?!\.[a-z])" * is_bot
    names = f"{CONCIERGE}|{CONCIERGE_IN_CHINESE}" if is_bot and name == CONCIERGE else re.escape(name)
    found = re.search(rf"(?<![A-Za-z0-9/])[@＠](?i:{names})(?![A-Za-z0-9_/-]){no_peer}", text)
    return found.start() if found else None


def _leading(store: Store, room: Room, author: Account, text: str) -> tuple[str, ...]:
    return leading_names(with_plain_names(text, partial(_bots_here, store, room, author, are_guesses=True)))[0]


def _names(store: Store, room: Room, people: Iterable[str]) -> dict[str, str]:
    members = {id_: room.members[id_] for id_ in people if room.has(id_)}
    ours = store.accounts.named(id_ for id_, member in members.items() if not member.name)
    return {id_: member.name or ours[id_].name for id_, member in members.items() if member.name or id_ in ours}


def _bots_here(store: Store, room: Room, author: Account, names: list[str], *, are_guesses: bool = False) -> set[str]:
    """Returns the named bots and crews of the room, even one that the author may not use: its refusal says why."""
    if room.home or not names:
        loan = room.loan_to(author.id)
        return set(loan.bots if loan else ()).intersection(names)
    catalog = membership.catalog(store, room, author)
    bots = {card.name for card in (*store.bots.cards_named(names).values(), CONCIERGES_CARD) if catalog.holds(card)}
    others = [name for name in names if name not in bots]
    if are_guesses and not {*bots, CONCIERGE_IN_CHINESE}.isdisjoint(names):
        return bots
    return bots | set(saved_crews.surely_visible(store, inbound.address(room.id), catalog.author, others))
