"""Authorization rules for the chats, the web chat and the console. A web room checks its own members and admins."""

from threadcrew.domain.messages.message import Author
from threadcrew.domain.people.person import DEACTIVATED, MEMBER, Person
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.domain.settings import App, Federation, NewBots
from threadcrew.domain.task.origins import Origin


def objection(author: Author, person: Person, app: App) -> Phrase | None:
    """Why this author may not ask anything."""
    role = author.roles[0] if author.roles else None
    if person.removed or role == DEACTIVATED:
        return phrase("refusal.removed")
    if role is None:
        return phrase("refusal.unidentified")
    if role in (MEMBER, *app.allowed) or author.owner or person.allowed or author.home:  # a guest's loan decides
        return None
    return phrase(f"refusal.{role}", identity=person.identity)


def is_listed(author: Author, people: tuple[str, ...] | None, roles: tuple[str, ...] | None) -> bool:
    """Whether the author matches `people` or `roles`. If both are None, everyone does."""
    if people is None and roles is None:
        return True
    return author.is_among(people or ()) or any(role in (roles or ()) for role in author.roles)


def is_master(person: Author, author: str | None) -> bool:
    """Guarantee 6: whether a person controls a task, a schedule or a fact, as its author or as an owner."""
    return person.owner or person.id == author


def is_owner_or_linked_author(viewer: Author, person: Person, author: str) -> bool:
    """Like `is_master`, but for the console, where linked identities count too. `author` is an identity."""
    return viewer.owner or author in person.identities


def may_answer(person: Author, author: str | None, approvers: tuple[str, ...]) -> bool:
    """Whether a person may answer a question: an owner, an approver, or without approvers the author, if any."""
    return person.is_among(approvers) or is_master(person, None if approvers else author)


def may_approve_publishing(person: Author, approvers: tuple[str, ...]) -> bool:
    """Only approvers and owners may approve publishing, since it is done in the name of the host's user."""
    return may_answer(person, None, approvers)


def check_is_owner(author: Author) -> None:
    if not author.owner:
        raise Refusal("not_an_owner")


def runs_the_deployment(author: Author) -> bool:
    """Whether the author owns the whole deployment. Someone who only used an invitation owns just that installation."""
    return author.owner and author.appointed


def may_search(author: Author, federation: Federation) -> bool:
    """Whether the author may search the directory of other deployments' bots."""
    return runs_the_deployment(author) or is_listed(author, federation.searchers, federation.searching_roles)


def may_add_bot(author: Author, *, is_at_home: bool) -> bool:
    """Whether a room's owner may add a bot to it. One that is not meant for that room needs a deployment's owner."""
    return is_at_home or runs_the_deployment(author)


def may_create_bots(author: Author, person: Person, rules: NewBots) -> bool:
    return author.owner or person.creates_bots or is_listed(author, rules.people, rules.roles)


def is_creator(author: Author, origin: Origin | None) -> bool:
    """Whether the author created the bot through a task of their own. Only its creator may delete it in a chat."""
    return bool(origin and origin.scope and author.is_among((origin.author.id,)))


def may_change_bot(author: Author, installation: str, origin: Origin | None) -> bool:
    owns_its_home = bool(author.owner and origin and origin.scope and origin.scope.installation == installation)
    return is_creator(author, origin) or owns_its_home or runs_the_deployment(author)
