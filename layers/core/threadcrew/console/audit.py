from collections.abc import Collection, Iterator
from typing import NamedTuple

from threadcrew.console.pagination import Page, page
from threadcrew.console.people import is_named
from threadcrew.domain.audit import AuditEvent
from threadcrew.store import Store
from threadcrew.store.reader import END_OF_TIME

_ABOUT_A_MEMBER = ("member_set", "member_removed", "guest_invited", "guest_bots_set", "guest_left", "mirror_left")
_ABOUT_A_PERSON = ("person_", "identity_", "bot_creation_", "account_", "link_", "signed_", "owner_", "invitation_")


def person_of(event: AuditEvent) -> str:
    """The id of whom an event is about: its task's author, a room's member, or its subject. Empty for nobody."""
    if event.event in _ABOUT_A_MEMBER:
        return event.reason.partition(" ")[0]
    is_a_persons = event.event.startswith(_ABOUT_A_PERSON) and event.conversation.count(":") == 1
    return event.conversation.partition(":")[2] if is_a_persons else event.author


class Filter(NamedTuple):
    task: str | None = None
    people: Collection[str] | None = None
    """Matches an event whose author, actor or subject has one of these ids."""
    bot: str | None = None
    event: str | None = None
    since: float = 0
    until: float = END_OF_TIME

    def admits(self, event: AuditEvent) -> bool:
        involved = (person_of(event), event.actor, "" if event.task else event.conversation)
        return (
            (self.people is None or any(is_named(each, id_) for each in involved if each for id_ in self.people))
            and (not self.bot or self.bot.lstrip("@").lower() == event.bot)
            and (not self.event or self.event.lower() in event.event)
        )


def search(store: Store, wanted: Filter, cursor: str | None, limit: int) -> Page[AuditEvent]:
    """A page of the matching audit events, newest first."""

    def events(until: float) -> Iterator[tuple[float, AuditEvent]]:
        if wanted.since <= (until := min(until, wanted.until)):
            task, audit = wanted.task, store.audit
            found = reversed(audit.of_task(task)) if task else audit.between(wanted.since, until)
            yield from ((event.at, event) for event in found if wanted.since <= event.at <= until)

    return page([events], cursor, limit, wanted.admits)
