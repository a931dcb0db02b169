"""Routes for the sign-in links, invitations and codes that nobody has used yet."""

from functools import partial
from typing import Literal, Self

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.accounts import unused_links
from threadcrew.api.call import current_call
from threadcrew.api.fields import Done, IdInPath, Limit, Next, Time
from threadcrew.api.routes.console.fields import Cursor
from threadcrew.console.pagination import page
from threadcrew.domain.people.accounts import Pass

router = APIGatewayHttpRouter()


class UnusedLink(BaseModel):
    id: str = Field(description="It grants nothing. The link or code itself is not stored.")
    kind: Literal["invitation", "sign_in", "identity", "installation", "peer"] = Field(
        description="`invitation` makes an account, `identity` is a code for `link`, `installation` is from "
        "`threadcrew install`, and `peer` is from `threadcrew peers invite`."
    )
    account: str | None = Field(description="The account that it signs in or links an identity to, if there is one.")
    name: str | None = Field(description="Without an account: the person's name, the app's key or the peer's name.")
    owner: bool = Field(description="Whether the account that it makes is an owner's.")
    made_by: str | None = Field(description="An account. Null for a code, a command, `login` and a provider.")
    at: Time
    expires_at: Time

    @classmethod
    def of(cls, link: unused_links.Unused, account: str | None) -> Self:
        fields = {"id": link.digest, "account": account, "at": link.at, "expires_at": link.expires_at}
        if isinstance(link, Pass):
            kind, name = "invitation" if link.is_invitation else "sign_in", link.name or link.identity
            fields |= {"owner": link.owner, "made_by": link.issuer or None}
        else:
            kind, name = link.kind, link.holders_name or link.holder or link.app or link.peer
            fields |= {"owner": False, "made_by": None}
        return cls.model_validate(fields | {"kind": kind, "name": None if account else name or None})


class UnusedLinks(BaseModel):
    links: list[UnusedLink] = Field(description="Newest first. A new one may be missing for a moment.")
    next: Next


@router.get("/sign-in-links", summary="Your account's unused links and codes. For owners: all, with the invitations")
def list_links(cursor: Cursor = None, limit: Limit = 100) -> UnusedLinks:
    call = current_call()
    found = page([partial(unused_links.listed, call.deployment, call.account)], cursor, limit)
    links = [UnusedLink.of(link, unused_links.account_for(call.store, link)) for link in found.items]
    return UnusedLinks(links=links, next=found.next)


@router.delete("/sign-in-links/<link>", summary="Withdraw an unused link or code of your account. For owners: any")
def withdraw_link(link: IdInPath) -> Done:
    call = current_call()
    unused_links.withdraw(call.deployment, call.account, link)
    return Done()
