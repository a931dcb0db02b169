"""Making links to the web chat, and `login`, by which someone on another platform asks for theirs."""

import secrets
from typing import Any, NamedTuple

from threadcrew.domain.audit import Audit
from threadcrew.domain.people import access, origin_rules
from threadcrew.domain.people.accounts import PASS_LASTS_S, Pass, account_of
from threadcrew.domain.people.codes import digest
from threadcrew.domain.people.person import ANONYMOUS, MEMBER, identity
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.domain.task.attempt_results import Command
from threadcrew.domain.task.task import Task
from threadcrew.platforms import PLATFORMS
from threadcrew.platforms.web import inbound as web
from threadcrew.tasks.transaction import Transaction


class Issued(NamedTuple):
    url: str
    expires_at: float


def add_pass(transaction: Transaction, lasts_s: float, **about: Any) -> Issued:
    code = secrets.token_hex(24)
    pass_ = Pass(digest(code), transaction.now, transaction.now + lasts_s).replace(**about)
    transaction.also(lambda batch: batch.add_pass(pass_))
    transaction.note(pass_.subject, Audit("link_issued", pass_.issuer or None, reason=pass_.purpose))
    return Issued(transaction.settings.url + pass_.path(code), pass_.expires_at)


def _login(transaction: Transaction, asker: Task, command: Command) -> Phrase:
    author, address = asker.author, asker.address
    if PLATFORMS[address.platform].own_app:
        raise Refusal("signed_in_already")
    if not transaction.settings.web.sign_in_from_chat:
        raise Refusal("login_off")
    if ANONYMOUS in author.roles:
        raise Refusal("anonymous_login")
    if asker.press is None and command.privacy != "direct":
        raise Refusal("login_in_public")
    person = transaction.store.people.get(identity(address.platform, author.id))
    account = account_of(person) or ""
    if not (account or author.owner or MEMBER in author.roles):
        raise Refusal("login_for_members")
    sources = _sources(transaction, asker)
    if not (account or sources):
        raise Refusal("login_invited")
    is_owner = not account and access.runs_the_deployment(author)
    if not (account or is_owner) and any(_would_gain_a_host(transaction, each) for each in sources):
        raise Refusal("login_unbound")
    link = add_pass(
        transaction,
        PASS_LASTS_S,
        installation=address.installation_key,
        account=account,
        identity=person.identity,
        name=author.name,
        owner=is_owner,
    )
    return phrase("link.login", minutes=PASS_LASTS_S // 60).replace(
        sealed={"url": transaction.encrypt(link.url, "post")}
    )


def _sources(transaction: Transaction, asker: Task) -> list[str]:
    """The keys of the installations whose membership could give the asker an account. Opening the link checks that.

    On Telegram one's own chat is an installation too. If it came by invitation, only the configured groups count.
    """
    settings, author, platform = transaction.settings, asker.author, asker.address.platform
    if (installation := transaction.installation(asker.address)) is None:
        return []
    if origin_rules.admits_members(settings, installation, author.id):
        return [asker.scope.installation]
    configured = settings.apps[installation.app].installations if installation.id == author.id else ()
    return [f"{platform}:{id_}" for id_ in configured if not PLATFORMS[platform].can_write_to(id_)]


def _would_gain_a_host(transaction: Transaction, installation: str) -> bool:
    """An account must be no way around `hosts bind`."""
    home = web.address("").installation_key
    return any(
        home in host.installations and installation not in host.installations for host in transaction.store.hosts.all()
    )


COMMANDS = {"login": _login}
