from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import require_owner
from threadcrew.api.fields import from_record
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
    kind: RoomKind | None = Field(description="Null unless the room is in the web chat.")
    name: str = Field(description="A public channel's name. Empty for other rooms, or if the platform does not say.")
    asker: str = Field(description="The id of who last asked a bot there.")


class Names(BaseModel):
    people: list[NamedPerson]
    rooms: list[KnownRoom]


@router.get("/names", summary="Owners: the people and rooms that can be chosen, or only the people with these ids")
def list_names(people: Ids = None) -> Names:
    call = require_owner()
    found = names.Known(names.look_up(call.store, people.split(",")), []) if people else names.known(call.store)
    named = names.of_rooms(call.deployment, found.rooms) if found.rooms else {}
    return Names(
        people=[from_record(NamedPerson, each) for each in found.people],
        rooms=[from_record(KnownRoom, one, name=named.get(one.key) or "", asker=one.asker.id) for one in found.rooms],
    )
