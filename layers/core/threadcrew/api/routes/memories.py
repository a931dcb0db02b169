from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import Call, current_call
from threadcrew.api.fields import Done, IdInPath, Time
from threadcrew.domain.bots.bot import Memory
from threadcrew.domain.denials import Denial
from threadcrew.tasks import personal_memories
from threadcrew.tasks.commits import commit

router = APIGatewayHttpRouter()


class OwnMemory(BaseModel):
    id: str = Field(description="Bots that have learnt the same thing in the same place give it the same id.")
    text: str
    bot: str = Field(description="The name of the bot that remembers it. Empty if every bot does.")
    room: str = Field(description='Where it was learnt, as "platform:installation:room". Empty if shared with all.')
    follows: bool = Field(description="Whether it was learnt in a public room, and so is used in other rooms too.")
    at: Time


class OwnMemories(BaseModel):
    memories: list[OwnMemory]


@router.get("/me/memories", summary="What the bots remember of you and of your linked identities, newest first")
def list_own_memories() -> OwnMemories:
    call = current_call()
    known = _own(call)
    names = personal_memories.bot_names(call.store, known)
    return OwnMemories(
        memories=[
            OwnMemory(id=each.id, text=each.text, bot=names[each.bot], room=each.room, follows=each.follows, at=each.at)
            for each in known
        ]
    )


@router.delete("/me/memories", summary="Erase all that the bots remember of you")
def erase_own_memories() -> Done:
    call = current_call()
    return _erase(call, _own(call))


@router.delete("/me/memories/<memory>", summary="Erase one thing that is remembered of you")
def erase_own_memory(memory: IdInPath) -> Done:
    call = current_call()
    if not (named := [each for each in _own(call) if each.id == memory]):
        raise Denial("missing", "no_such_memory", "That memory is no longer there.")
    return _erase(call, named)


def _own(call: Call) -> list[Memory]:
    return personal_memories.about(call.store, call.store.people.get(call.account.identity).identities)


def _erase(call: Call, memories: list[Memory]) -> Done:
    commit(call.deployment, lambda transaction: personal_memories.erase(transaction, call.account.identity, memories))
    return Done()
