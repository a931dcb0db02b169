"""The route that searches for other deployments' bots."""

from typing import Annotated, Self

from aws_lambda_powertools.event_handler.openapi.params import Query
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import current_call
from threadcrew.api.fields import ID
from threadcrew.domain.bots.catalog import Card, Catalog
from threadcrew.domain.denials import Denial
from threadcrew.domain.federation.offers import Listed, short_id
from threadcrew.domain.people import access
from threadcrew.features.webchat import contacts, membership
from threadcrew.tasks.commands import peer_directory

_MOST_SHOWN = 50

Words = Annotated[
    str, Query(max_length=peer_directory.LONGEST_QUERY, description="A name, a short id, or what it can do.")
]
InRoom = Annotated[str | None, Query(pattern=ID, description="The room of yours in which you would call the bot.")]

router = APIGatewayHttpRouter()


class Offer(BaseModel):
    name: str = Field(description="The bot's name and its deployment's, as `bot.peer`.")
    id: str = Field(description="A short one, to search by.")
    home: str
    card: str = Field(description="Another deployment has written it. Show it as plain text.")
    open: bool = Field(description="Whether you may call it, by our copy. Its home decides each call.")

    @classmethod
    def of(cls, name: str, listed: Listed | None, catalog: Catalog) -> Self:
        card, is_open = (listed.card, listed.is_open_to(catalog)) if listed else (Card.referring_to(name), False)
        return cls(name=name, id=short_id(name), home=card.home or "", card=card.text, open=is_open)


class Offers(BaseModel):
    offers: list[Offer] = Field(description="The best first.")
    more: int = Field(description="How many are left out.")


@router.get("/directory", summary="Owners and searchers: find other deployments' bots")
def search_directory(q: Words = "", room: InRoom = None) -> Offers:
    call = current_call()
    store, account = call.store, call.account
    catalog = contacts.own_catalog(store, account)
    if not access.may_search(catalog.author, store.settings().federation):
        raise Denial("forbidden", "may_not_search", "You may not search for other deployments' bots.")
    if room:
        catalog = membership.catalog(store, membership.joined(store, room, account), account)
    found = peer_directory.search(store, q)
    shown = [Offer.of(each.card.name, each, catalog) for each in found[:_MOST_SHOWN]]
    return Offers(offers=shown, more=len(found) - len(shown))
