"""`link` and `unlink`: of a chat, and of a person's identities."""

import secrets
from functools import partial
from typing import Any

from threadcrew.domain.audit import Audit
from threadcrew.domain.messages.message import Author
from threadcrew.domain.people import access
from threadcrew.domain.people import person as people
from threadcrew.domain.people.accounts import account_of
from threadcrew.domain.people.codes import PERSONS_CODE_LASTS_S, PREFIX, Code, digest
from threadcrew.domain.people.installations import Installation
from threadcrew.domain.people.person import Person
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.domain.task.attempt_results import Command
from threadcrew.domain.task.origins import Scope
from threadcrew.domain.task.task import Task
from threadcrew.platforms import PLATFORMS
from threadcrew.store import Batch
from threadcrew.tasks import revocation
from threadcrew.tasks.commands import rosters
from threadcrew.tasks.transaction import Transaction


def issue(transaction: Transaction, lasts_s: float, **about: Any) -> str:
    code = PREFIX + secrets.token_hex(10)
    transaction.also(lambda batch: batch.add_code(Code(digest(code), transaction.now + lasts_s).replace(**about)))
    return code


def accept(transaction: Transaction, platform: str, id_: str, owner: Author, **details: Any) -> Phrase:
    """Links an installation on an invitation, and returns the welcome for whoever has used that."""
    known = transaction.store.installations.get(f"{platform}:{id_}") or Installation(platform, id_)
    app = transaction.app(known.app)
    assert app
    owners = tuple(dict.fromkeys((*known.owners, owner.id)))
    linked = known.linked(transaction.now).replace(invited_to=app.id, owners=owners, **details)
    transaction.also(lambda batch: batch.put_installation(linked))
    transaction.note(linked.key, Audit("installed", owner.id))
    catalog = transaction.store.bots.catalog(Scope(linked.key, linked.id), owner)
    return phrase("link.installed", bots=rosters.listing(transaction.store.bots.cards(), catalog))


def revoke_code(transaction: Transaction, refused: Command | None) -> None:
    """Revokes the code in a `link` command that is not carried out, since others may have read it."""
    if code := _code_in(transaction, refused):
        transaction.also(partial(Batch.spend_code, code=code))


def reserve(transaction: Transaction, deferred: Command | None, task_id: str) -> None:
    """Keeps a person's code for the deferred message that has shown it first. Any other kind of code is spent."""
    code = _code_in(transaction, deferred)
    if code and not code.holder:
        revoke_code(transaction, deferred)
    elif code and not code.reserved_for:
        transaction.also(partial(Batch.add_code, code=code.replace(reserved_for=task_id)))


def _code_in(transaction: Transaction, command: Command | None) -> Code | None:
    if command is None or command.verb != "link":
        return None
    return transaction.store.people.code(digest(command.text), transaction.now)


def _link(transaction: Transaction, asker: Task, command: Command) -> Phrase:
    """A code that has been shown in a room is spent, whatever comes of it."""
    if people.ANONYMOUS in asker.author.roles:
        revoke_code(transaction, command)
        raise Refusal("anonymous_link")
    if PLATFORMS[asker.address.platform].own_app:
        revoke_code(transaction, command)
        raise Refusal("code_from_account" if command.text else "code_in_settings")
    if not command.text:
        return _give_code(transaction, asker, command)
    code, address = transaction.store.people.code(digest(command.text), transaction.now), asker.address
    if code is None or code.reserved_for not in ("", asker.id):
        raise Refusal("bad_code")
    transaction.also(lambda batch: batch.spend_code(code))
    is_linked = transaction.installation(address) is not None
    if code.holder and is_linked:
        return _join(transaction, asker, code)
    if code.app == address.app and not is_linked:
        return accept(transaction, address.platform, address.installation, asker.author)
    raise Refusal("linked_already" if code.app == address.app else "code_misplaced")


def _give_code(transaction: Transaction, asker: Task, command: Command) -> Phrase:
    if asker.press is None and command.privacy != "direct":
        raise Refusal("code_in_public")
    code = issue(transaction, PERSONS_CODE_LASTS_S, holder=_identity(asker), holders_name=asker.author.name)
    return phrase("link.code", minutes=PERSONS_CODE_LASTS_S // 60).replace(
        sealed={"code": transaction.encrypt(code, "post")}
    )


def _join(transaction: Transaction, asker: Task, code: Code) -> Phrase:
    store, names = transaction.store, {code.holder: code.holders_name, _identity(asker): asker.author.name}
    identities = dict.fromkeys(identity for named in names for identity in store.people.get(named).identities)
    joined = people.joined([store.people.get(identity) for identity in identities])
    if joined is None or len(names) == 1:
        raise Refusal("one_identity")
    if code.is_void_for(joined):
        raise Refusal("bad_code")
    if account_of(store.people.get(_identity(asker))):  # whoever has talked them into this would get their account
        raise Refusal("code_from_account")
    _put(transaction, [person.replace(name=names.get(person.identity, person.name)) for person in joined])
    transaction.note(_identity(asker), Audit("identity_linked", asker.author.id, reason=code.holder))
    return phrase("link.joined", name=code.holders_name, identity=code.holder)


def _unlink_me(transaction: Transaction, asker: Task, _: Command) -> Phrase:
    store = transaction.store
    own = store.people.get(_identity(asker))
    account = store.accounts.get(account_id) if (account_id := account_of(own)) else None
    leaving = account.inseparable if account and own.identity in account.inseparable else (own.identity,)
    if set(own.identities) <= set(leaving):
        raise Refusal("account_stays" if own.linked else "no_links")
    _put(transaction, people.parted(list(map(store.people.get, own.identities)), leaving))
    transaction.note(own.identity, Audit("identity_unlinked", asker.author.id))
    return phrase("link.parted")


def _unlink(transaction: Transaction, asker: Task, _: Command) -> Phrase:
    installation, app = transaction.installation(asker.address), transaction.app(asker.address.app)
    access.check_is_owner(asker.author)
    if installation is None or app is None or installation.id in app.installations:
        raise Refusal("configured")
    revocation.end(transaction, installation, "unlinked", asker.author.id)
    return phrase("link.unlinked")


def _identity(asker: Task) -> str:
    return people.identity(asker.address.platform, asker.author.id)


def _put(transaction: Transaction, changed: list[Person]) -> None:
    for person in changed:
        transaction.also(partial(Batch.put_person, person=person))


COMMANDS = {"link": _link, "unlink_me": _unlink_me, "unlink": _unlink}
