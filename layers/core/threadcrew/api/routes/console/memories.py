from typing import Annotated, Self

from aws_lambda_powertools.event_handler.openapi.params import Query
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import require_owner
from threadcrew.api.fields import Done, IdInPath, Limit, NameInPath, Next, OneLine, RequestBody, Time
from threadcrew.api.routes.console.fields import PersonFilter
from threadcrew.console import memories, names
from threadcrew.console.memories import MemoryKey
from threadcrew.domain.bots import bot as records
from threadcrew.domain.bots.bot import MAX_MEMORY_CHARS

_SHARED = "shared"
_ROOM = rf"^({_SHARED}|[a-z]{{1,20}}:[A-Za-z0-9_@.-]{{1,100}}(:[A-Za-z0-9_@.-]{{1,100}}){{1,2}})$"
_ROOM_IS = f'As "platform:installation:room", with ":thread" if that may be private, or `{_SHARED}` for all rooms.'

Text = Annotated[str, Field(max_length=MAX_MEMORY_CHARS), OneLine]
RoomInQuery = Annotated[str, Query(pattern=_ROOM, description=_ROOM_IS)]

router = APIGatewayHttpRouter()


class Memory(BaseModel):
    id: str
    text: str
    room: str = Field(description=_ROOM_IS)
    person: str = Field(description="The id of whom it is about, for whose requests alone it is read. May be empty.")
    at: Time

    @classmethod
    def of(cls, memory: records.Memory) -> Self:
        return cls(id=memory.id, text=memory.text, room=memory.room or _SHARED, person=memory.person, at=memory.at)


class Memories(BaseModel):
    memories: list[Memory]
    next: Next


class Rewording(RequestBody):
    text: Text


class NewMemory(Rewording):
    room: Annotated[str, Field(pattern=_ROOM, description=_ROOM_IS)]
    person: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{0,64}$")] = ""


@router.get("/bots/<bot>/memories", summary="Owners: what a bot remembers, room by room")
def list_memories(
    bot: NameInPath,
    room: Annotated[str | None, Query(pattern=_ROOM, description=_ROOM_IS)] = None,
    person: PersonFilter = None,
    cursor: Annotated[str | None, Query(max_length=400, description="An earlier page's `next`.")] = None,
    limit: Limit = 50,
) -> Memories:
    call = require_owner()
    page = memories.search(call.store, bot, room and _key(room), names.meant(call.store, person), cursor, limit)
    return Memories(memories=list(map(Memory.of, page.items)), next=page.next)


@router.post("/bots/<bot>/memories", summary="Owners: add a memory, or get the same one that its room has")
def add_memory(bot: NameInPath, body: NewMemory) -> Memory:
    call = require_owner()
    return Memory.of(memories.add(call.deployment, call.account, bot, _key(body.room), body.person, body.text))


@router.patch("/bots/<bot>/memories/<memory>", summary="Owners: reword a memory")
def edit_memory(bot: NameInPath, memory: IdInPath, room: RoomInQuery, body: Rewording) -> Memory:
    call = require_owner()
    return Memory.of(memories.edit(call.deployment, call.account, MemoryKey(bot, _key(room), memory), body.text))


@router.post("/bots/<bot>/memories/<memory>/share", summary="Owners: move a memory to all rooms, with a new id")
def share_memory(bot: NameInPath, memory: IdInPath, room: RoomInQuery) -> Memory:
    call = require_owner()
    return Memory.of(memories.share(call.deployment, call.account, MemoryKey(bot, _key(room), memory)))


@router.delete("/bots/<bot>/memories/<memory>", summary="Owners: have a bot forget something")
def delete_memory(bot: NameInPath, memory: IdInPath, room: RoomInQuery) -> Done:
    call = require_owner()
    memories.delete(call.deployment, call.account, MemoryKey(bot, _key(room), memory))
    return Done()


def _key(room: str) -> str:
    return "" if room == _SHARED else room
