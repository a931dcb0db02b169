"""Invitations and sign-in links that nobody has used yet."""

from functools import partial
from typing import Literal, Self

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.accounts import passes
from threadcrew.api.call import anyones
from threadcrew.api.fields import Done, IdInPath, Limit, Next, Time
from threadcrew.api.routes.console.fields import Cursor
from threadcrew.console.paging import page
from threadcrew.domain.accounts import Pass

router = APIGatewayHttpRouter()


class UnusedLink(BaseModel):
    id: str = Field(description="It signs nobody in. The link itself is not stored.")
    kind: Literal["invitation", "sign_in"]
    account: str | None = Field(description="That it signs in. Null if it makes a new one.")
    name: str | None = Field(description="Of someone from a platform or a provider, who has no account yet.")
    owner: bool = Field(description="Whether the account that it makes is an owner's.")
    made_by: str | None = Field(description="An account. Null for `threadcrew login`, `login` and a provider.")
    at: Time
    expires_at: Time

    @classmethod
    def of(cls, pass_: Pass) -> Self:
        return cls(
            id=pass_.digest,
            kind="invitation" if pass_.is_invitation else "sign_in",
            account=pass_.account or None,
            name=None if pass_.account else pass_.name or pass_.identity or None,
            owner=pass_.owner,
            made_by=pass_.issuer or None,
            at=pass_.at,
            expires_at=pass_.expires_at,
        )


class UnusedLinks(BaseModel):
    links: list[UnusedLink] = Field(description="Newest first. A new one may be missing for a moment.")
    next: Next


@router.get("/sign-in-links", summary="The unused links to your account. For owners: all, with the invitations")
def list_links(cursor: Cursor = None, limit: Limit = 100) -> UnusedLinks:
    call = anyones()
    found = page([partial(passes.unused, call.deployment, call.account)], cursor, limit)
    return UnusedLinks(links=list(map(UnusedLink.of, found.items)), next=found.next)


@router.delete("/sign-in-links/<link>", summary="Withdraw an unused link to your account. For owners: any")
def withdraw_link(link: IdInPath) -> Done:
    call = anyones()
    passes.withdraw(call.deployment, call.account, link)
    return Done()
