"""What a route knows of the request that it serves."""

from collections.abc import Mapping
from contextvars import ContextVar
from typing import NamedTuple

from threadcrew.accounts.sign_ins import Caller
from threadcrew.deployment import Deployment
from threadcrew.domain.denials import Denial
from threadcrew.domain.people.accounts import Account, SignIn
from threadcrew.domain.settings import Language
from threadcrew.ports import Transfers
from threadcrew.store import Store

PREFIX = "/api/v1"


class Services(NamedTuple):
    deployment: Deployment
    transfers: Transfers
    socket_url: str


class Call(NamedTuple):
    deployment: Deployment
    transfers: Transfers
    socket_url: str
    headers: dict[str, str]
    caller: Caller | None
    """None only on a route that is open to strangers."""

    @property
    def store(self) -> Store:
        return self.deployment.store

    @property
    def account(self) -> Account:
        assert self.caller
        return self.caller.account

    @property
    def sign_in(self) -> SignIn:
        assert self.caller
        return self.caller.sign_in


current: ContextVar[Call] = ContextVar("call")


def language_of(headers: Mapping[str, str]) -> Language:
    return "zh-CN" if headers.get("accept-language", "").lower().startswith("zh") else "en"


def anyones() -> Call:
    return current.get()


def an_owners() -> Call:
    if not (call := current.get()).account.owner:
        raise Denial("forbidden", "not_an_owner", "Only an owner can do that.")
    return call


def an_owners_to_grant_access() -> Call:
    """For a route that lets someone in or raises their rights, which a leaked token must not do."""
    if (call := an_owners()).sign_in.kind == "token" and not call.sign_in.grants_access:
        message = "This token cannot grant access. Use the web chat, or make a token there that may."
        raise Denial("forbidden", "cannot_grant_access", message)
    return call
