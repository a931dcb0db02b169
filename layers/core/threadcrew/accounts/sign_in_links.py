"""Issues and redeems the links that sign a browser in."""

import secrets
from functools import partial
from typing import Any

from threadcrew.accounts import members, sign_ins
from threadcrew.deployment import Deployment
from threadcrew.domain.bots.facts import flattened
from threadcrew.domain.denials import Denial
from threadcrew.domain.people.accounts import BROWSER_LASTS_S, LONGEST_NAME, Account, Pass, account_of
from threadcrew.domain.people.codes import digest
from threadcrew.domain.people.person import identity, joined
from threadcrew.store import Batch, Store
from threadcrew.tasks.commands.logins import Issued, add_pass
from threadcrew.tasks.commits import commit, commit_and_send
from threadcrew.tasks.transaction import Transaction


def issue(deployment: Deployment, lasts_s: float, issuer: str = "", **about: Any) -> Issued:
    """Issues a sign-in link. `about` has the fields of a `Pass` that say whom it lets in."""

    def work(transaction: Transaction) -> Issued:
        if issuer:
            members.count_issue(transaction, issuer)
        return add_pass(transaction, lasts_s, issuer=issuer, **about)

    return commit(deployment, work)[0]


def redeem(deployment: Deployment, code: str, name: str, secret: str, label: str) -> Account:
    """Uses a link to sign a browser in. A denied attempt does not use the link up."""
    _verify(deployment, _valid(deployment.store, code, deployment.clock()))

    def work(transaction: Transaction) -> Account:
        pass_ = _valid(transaction.store, code, transaction.now)
        account = _holder(transaction, pass_, name)
        transaction.also(lambda batch: batch.spend_pass(pass_))
        sign_ins.add(transaction, account, secret, "browser", label, BROWSER_LASTS_S)
        return account

    return commit_and_send(deployment, work)


def _valid(store: Store, code: str, now: float) -> Pass:
    pass_ = store.accounts.pass_(digest(code), now)
    if pass_ is None or not holds(store, pass_, now):
        raise Denial("unknown", "link_spent", "This link is wrong, used or expired. Please get a new one.")
    return pass_


def _verify(deployment: Deployment, pass_: Pass) -> None:
    """Checks that the link's user and its issuer are both still admitted where their accounts came from."""
    store = deployment.store
    holder = pass_.account or (account_of(store.people.get(pass_.identity)) if pass_.identity else None)
    accounts = store.accounts.named(filter(None, (holder, pass_.issuer))).values()
    is_refused = pass_.identity and not (holder or members.is_admitted(deployment, pass_.identity, pass_.installation))
    if is_refused or not all(members.admitted(deployment, each, pass_.installation) for each in accounts):
        message = "You, or whoever made this link, are no longer admitted by the workspace, group or provider."
        raise Denial("forbidden", "not_admitted", message)


def holds(store: Store, pass_: Pass, now: float) -> bool:
    if pass_.token and sign_ins.caller(store, pass_.token, now) is None:
        return False
    accounts = filter(None, (pass_.account, pass_.issuer))
    concerned = store.people.many(filter(None, [pass_.identity, *(identity("web", each) for each in accounts)]))
    if any(person.removed or pass_.at <= person.signed_out_at for person in concerned.values()):
        return False
    if pass_.identity and pass_.account and account_of(concerned[pass_.identity]) != pass_.account:
        return False
    issuer = store.accounts.get(pass_.issuer) if pass_.issuer else None
    return not pass_.issuer or pass_.issuer == pass_.account or bool(issuer and issuer.owner)


def _holder(transaction: Transaction, pass_: Pass, name: str) -> Account:
    store = transaction.store
    person = store.people.get(pass_.identity) if pass_.identity else None
    if known := pass_.account or (person and account_of(person)):
        return members.present(store, str(known))
    if not (name := name or flattened(pass_.name)[:LONGEST_NAME].strip() or pass_.identity[:LONGEST_NAME]):
        raise Denial("invalid", "name_needed", "Say what name you go by.")
    is_configured = pass_.owner and bool(pass_.identity)
    new = Account(f"p{secrets.token_hex(5)}", name, pass_.owner, origin=pass_.identity, configured_owner=is_configured)
    account = members.add(transaction, new, pass_.issuer or None)
    if person:
        # Writing the person as it was read makes two concurrent first links conflict, so only one account is made.
        known_as = [person, *map(store.people.get, (*person.linked, account.identity))]
        for each in joined(known_as) or ():
            transaction.also(partial(Batch.put_person, person=each.replace(name=each.name or name)))
    return account
