from typing import Annotated

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import current_call
from threadcrew.api.fields import BotName, Done, IdInPath, OneLine, RequestBody, Time
from threadcrew.console import crews
from threadcrew.domain.crews import crew as records
from threadcrew.domain.task.plans import Role, Step
from threadcrew.domain.text.redaction import redact

router = APIGatewayHttpRouter()

Words = Annotated[str, Field(max_length=records.MAX_TEXT_CHARS)]


class CrewStep(BaseModel):
    bot: str
    duty: str
    round: int


class CrewSaving(BaseModel):
    id: str = Field(description="The id of the task that first saved the crew.")
    author: str
    authors_name: str
    room: str = Field(description='As "platform:installation:room".')
    is_public: bool = Field(description="Whether the installation's other rooms can use the crew.")
    at: Time


class Crew(BaseModel):
    name: str
    goal: str
    bounds: str
    steps: list[CrewStep]
    saved: CrewSaving | None = Field(description="Null for a crew of the configuration, which only `apply` changes.")


class Crews(BaseModel):
    crews: list[Crew]


class NewCrewStep(RequestBody):
    bot: BotName
    duty: Words = ""
    round: Annotated[int, Field(ge=1, le=1000)] = 1


class CrewChange(RequestBody):
    """Changes to a saved crew. A field that is left out stays as it is."""

    goal: Annotated[Words, OneLine] | None = None
    bounds: Words | None = None
    steps: Annotated[list[NewCrewStep], Field(min_length=1, max_length=records.MAX_STEPS)] | None = None


@router.get("/crews", summary="The crews that you have saved, or for an owner all crews, by name")
def list_crews() -> Crews:
    call = current_call()
    return Crews(crews=[_shown(each) for each in crews.listed(call.store, call.account)])


@router.patch("/crews/<crew>", summary="Change a crew that you have saved, or as an owner anyone's, and tell its room")
def edit_crew(crew: IdInPath, body: CrewChange) -> Crew:
    call = current_call()
    steps = [Step(each.bot.lower(), Role.WORK, each.duty, each.round) for each in body.steps] if body.steps else None
    crews.edit(call.deployment, call.account, crew, body.goal, body.bounds, steps)
    return _shown(crews.known(call.store, call.account, crew))


@router.delete("/crews/<crew>", summary="Delete a crew that you have saved, or as an owner anyone's, and tell its room")
def delete_crew(crew: IdInPath) -> Done:
    call = current_call()
    crews.delete(call.deployment, call.account, crew)
    return Done()


def _shown(crew: records.Crew) -> Crew:
    plan, saved = crew.plan, _saving(crew.saving) if crew.saving else None
    steps = [CrewStep(bot=step.bot, duty=redact(step.duty), round=step.round) for step in plan.steps]
    return Crew(name=crew.name, goal=redact(plan.goal), bounds=redact(plan.bounds), steps=steps, saved=saved)


def _saving(saving: records.Saving) -> CrewSaving:
    return CrewSaving(
        id=saving.serial,
        author=saving.author.id,
        authors_name=saving.author.name,
        room=saving.audience.place.room_key,
        is_public=saving.audience.is_public,
        at=saving.at,
    )
