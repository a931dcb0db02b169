from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import an_owners
from threadcrew.console import names
from threadcrew.domain.webchat.rooms import RoomKind

Ids = Annotated[
    str | None,
    Query(pattern=r"^[A-Za-z0-9_-]{1,64}(,[A-Za-z0-9_-]{1,64}){0,49}$", description="Up to 50, with commas between."),
]

router = APIGatewayHttpRouter()


class NamedPerson(BaseModel):
    id: str
    platform: str
    name: str = Field(description="Empty for someone who was added by their id, and has not asked since.")
    removed: bool


class KnownRoom(BaseModel):
    key: str = Field(description='As "platform:installation:room".')
    kind: RoomKind | None = Field(description="In the web chat.")
    name: str = Field(description="Of a public channel. Empty for any other room, or if its platform does not say.")
    asker: str = Field(description="The id of who last asked a bot there.")


class Names(BaseModel):
    people: list[NamedPerson]
    rooms: list[KnownRoom]


@router.get("/names", summary="Owners: the people and rooms that can be chosen, or only the people with these ids")
def list_names(people: Ids = None) -> Names:
    call = an_owners()
    store = call.store
    found = names.Known(names.look_up(store, people.split(",")), []) if people else names.known(store)
    named = names.of_rooms(call.deployment, found.rooms) if found.rooms else {}
    return Names(
        people=[NamedPerson.model_validate(each, from_attributes=True) for each in found.people],
        rooms=[
            KnownRoom(key=each.key, kind=each.kind, name=named.get(each.key) or "", asker=each.asker.id)
            for each in found.rooms
        ],
    )
