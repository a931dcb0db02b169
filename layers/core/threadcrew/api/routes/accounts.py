from itertools import islice
from typing import Annotated, Any, Literal

from aws_lambda_powertools.event_handler.openapi.params import Path, Query
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.accounts import members, sign_in_links, sign_ins
from threadcrew.api.call import Call, current_call, require_access_granting, require_owner
from threadcrew.api.fields import CONTACT, Done, IdInPath, NameInPath, Next, OneLine, RequestBody, Time, from_record
from threadcrew.api.routes.directory import Offer
from threadcrew.domain.denials import Denial
from threadcrew.domain.people import accounts
from threadcrew.domain.people.accounts import INVITATION_LASTS_S, LONGEST_NAME, OWNER, PASS_LASTS_S
from threadcrew.features.webchat import contacts, succession

_PAGE_SIZE = 200

Name = Annotated[str, Field(max_length=LONGEST_NAME), OneLine]
Kind = Annotated[Literal["person", "bot"], Path()]

router = APIGatewayHttpRouter()


class Person(BaseModel):
    id: str
    name: str
    tag: str = Field(description="Show it with the name where two people have the same.")
    owner: bool
    joined_at: Time


class Directory(BaseModel):
    people: list[Person]
    next: Next


class Renaming(RequestBody):
    name: Name


class Appointing(RequestBody):
    owner: bool


class Link(BaseModel):
    url: str = Field(description="It works once.")
    expires_at: Time


class Contact(RequestBody):
    kind: Literal["person", "bot"]
    id: str = Field(pattern=CONTACT, description="An account's id, a member's address, or a bot's name.")


class Contacts(BaseModel):
    contacts: list[Contact]
    references: list[Offer] = Field(description="About those of them that are other deployments' bots.")


@router.get("/me", summary="Who you are")
def me() -> Person:
    call = current_call()
    # A browser asks once on each visit. A room may have lost its admin while nobody in it had access, or before
    # removals passed the role on.
    succession.pass_on(call.deployment, call.account.id)
    return from_record(Person, call.account)


@router.patch("/me", summary="Change your name")
def rename(body: Renaming) -> Person:
    call = current_call()
    return from_record(Person, members.rename(call.deployment, call.account.id, body.name))


@router.get("/accounts", summary="Everyone in the web chat")
def directory(cursor: Annotated[str, Query(pattern=r"^[\w-]{0,64}$")] = "") -> Directory:
    store = current_call().store
    page = list(islice(store.accounts.after(cursor), _PAGE_SIZE))
    persons = store.people.many(account.identity for account in page)
    present = [from_record(Person, account) for account in page if not persons[account.identity].removed]
    return Directory(people=present, next=page[-1].id if len(page) == _PAGE_SIZE else None)


@router.post("/account-invitations", summary="Owners: make a link for a new person")
def invite(body: Appointing) -> Link:
    call = require_access_granting()
    return _link(call, INVITATION_LASTS_S, owner=body.owner)


@router.patch("/accounts/<account>", summary="Owners: make someone an owner, or no longer one")
def appoint(account: IdInPath, body: Appointing) -> Person:
    call = require_access_granting() if body.owner else require_owner()
    return from_record(Person, members.appoint(call.deployment, call.account, account, owner=body.owner))


@router.post("/accounts/<account>/links", summary="Owners: make a link for someone who is signed out everywhere")
def link_for(account: IdInPath) -> Link:
    call = require_access_granting()
    known = members.present(call.store, account)
    if known.id == call.account.id:
        raise Denial("forbidden", "own_account", "Make a link for yourself in your settings.")
    if known.id == OWNER.id:  # nobody could dismiss whoever got in with it
        raise Denial("forbidden", "first_owner", "Only `threadcrew login` makes a link for this account.")
    return _link(call, PASS_LASTS_S, account=known.id)


@router.delete("/accounts/<account>/sign-ins", summary="Owners: revoke all of someone's browsers, tokens and links")
def sign_out(account: IdInPath) -> Done:
    call = require_owner()
    sign_ins.revoke_all(call.deployment, members.present(call.store, account), call.account.id)
    return Done()


@router.delete("/accounts/<account>/origin", summary="Owners: keep an account without the platform that it came from")
def detach(account: IdInPath) -> Done:
    call = require_access_granting()
    members.detach(call.deployment, call.account, account)
    return Done()


@router.get("/contacts", summary="Your contacts")
def list_contacts() -> Contacts:
    call = current_call()
    known = contacts.of(call.store, call.account)
    names = [each.id for each in known if each.kind == "bot" and "." in each.id]
    listed, catalog = call.store.directory.about(names), contacts.own_catalog(call.store, call.account)
    return Contacts(
        contacts=[Contact(kind=each.kind, id=each.id) for each in known],
        references=[Offer.of(name, listed.get(name), catalog) for name in names],
    )


@router.put("/contacts/<kind>/<contact>", summary="Add a person or a bot to your contacts")
def add_contact(kind: Kind, contact: NameInPath) -> Done:
    call = current_call()
    contacts.keep(call.deployment, call.account, accounts.Contact(kind, contact), wanted=True)
    return Done()


@router.delete("/contacts/<kind>/<contact>", summary="Remove a contact")
def remove_contact(kind: Kind, contact: NameInPath) -> Done:
    call = current_call()
    contacts.keep(call.deployment, call.account, accounts.Contact(kind, contact), wanted=False)
    return Done()


def _link(call: Call, lasts_s: float, **about: Any) -> Link:
    token = call.sign_in.digest if call.sign_in.kind == "token" else ""
    return from_record(Link, sign_in_links.issue(call.deployment, lasts_s, call.account.id, token=token, **about))
