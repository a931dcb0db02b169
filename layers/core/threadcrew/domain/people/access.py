"""Who may do what, in the chats, the web chat and the console alike. A web room knows its own members and admins."""

from threadcrew.domain.messages.message import Author
from threadcrew.domain.people.person import DEACTIVATED, MEMBER, Person
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.domain.settings import App, Federation, NewBots
from threadcrew.domain.task.origins import Origin


def objection(author: Author, person: Person, app: App) -> Phrase | None:
    """Why this author may not ask anything."""
    standing = author.roles[0] if author.roles else None
    if person.removed or standing == DEACTIVATED:
        return phrase("refusal.removed")
    if standing is None:
        return phrase("refusal.unidentified")
    if standing in (MEMBER, *app.allowed) or author.owner or person.allowed:
        return None
    return phrase(f"refusal.{standing}", identity=person.identity)


def is_listed(author: Author, people: tuple[str, ...] | None, roles: tuple[str, ...] | None) -> bool:
    """With neither list, whoever may ask at all. With both, either is enough."""
    if people is None and roles is None:
        return True
    return author.is_among(people or ()) or any(role in (roles or ()) for role in author.roles)


def is_master(person: Author, author: str | None) -> bool:
    """Guarantee 6: a task, a schedule or a fact belongs to its author, and to the owners."""
    return person.owner or person.id == author


def is_master_anywhere(viewer: Author, person: Person, author: str) -> bool:
    """The same in the console, which has all platforms before it. `author` is an identity."""
    return viewer.owner or author in person.identities


def may_answer(person: Author, author: str | None, approvers: tuple[str, ...]) -> bool:
    """A bot's approvers take the author's place, and the owners keep theirs. A peer's call has no author here."""
    return person.is_among(approvers) or is_master(person, None if approvers else author)


def may_approve_publishing(person: Author, approvers: tuple[str, ...]) -> bool:
    """It goes out in the name of the host's user, who can also approve it there. Having asked for it is not enough."""
    return may_answer(person, None, approvers)


def check_is_owner(author: Author) -> None:
    if not author.owner:
        raise Refusal("not_an_owner")


def runs_the_deployment(author: Author) -> bool:
    """Whoever has only used an invitation must not reach what the configuration keeps to other rooms."""
    return author.owner and author.appointed


def may_search(author: Author, federation: Federation) -> bool:
    """In the directory of other deployments' bots."""
    return runs_the_deployment(author) or is_listed(author, federation.searchers, federation.searching_roles)


def may_add_bot(author: Author, *, is_at_home: bool) -> bool:
    """To a room that they run."""
    return is_at_home or runs_the_deployment(author)


def may_create_bots(author: Author, person: Person, rules: NewBots) -> bool:
    return author.owner or person.creates_bots or is_listed(author, rules.people, rules.roles)


def is_creator(author: Author, origin: Origin | None) -> bool:
    """Through one of their own tasks. Only they may delete such a bot in a chat."""
    return bool(origin and origin.scope and author.is_among((origin.author.id,)))


def may_change_bot(author: Author, installation: str, origin: Origin | None) -> bool:
    owns_its_home = bool(author.owner and origin and origin.scope and origin.scope.installation == installation)
    return is_creator(author, origin) or owns_its_home or runs_the_deployment(author)
