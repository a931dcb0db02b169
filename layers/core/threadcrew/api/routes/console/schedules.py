from collections.abc import Sequence
from typing import Annotated, Literal

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import an_owners
from threadcrew.api.fields import Done, Given, IdInPath, Limit, Next, Time
from threadcrew.api.routes.console.fields import Cursor, Spoken, Word
from threadcrew.console import schedules
from threadcrew.delivery.phrasebook import say_plainly
from threadcrew.domain.messages.message import MAX_MESSAGE_CHARS
from threadcrew.domain.schedules import schedule as records
from threadcrew.domain.schedules import timetable_text as showing
from threadcrew.domain.settings import Language
from threadcrew.domain.task.task import State
from threadcrew.domain.text.redaction import redact
from threadcrew.features.schedules.operations import as_they_stand
from threadcrew.store import Store

router = APIGatewayHttpRouter()


class LastRun(BaseModel):
    task: str
    at: Time
    state: State | None = Field(description="Null once the task is no longer kept.")


class Schedule(BaseModel):
    id: str = Field(description="That of the task that made it.")
    request: str = Field(description="With its bots' names in front.")
    cron: str
    time_zone: str
    when: str = Field(description="The two, in words.")
    author: str
    authors_name: str
    platform: str
    room: str = Field(description='As "platform:installation:room".')
    state: Literal["active", "paused", "suspended"]
    reason: str | None = Field(description="Why it is suspended.")
    next_at: Time | None
    last_run: LastRun | None
    failures: int = Field(description="In a row.")


class Schedules(BaseModel):
    schedules: list[Schedule]
    next: Next


class Rescheduling(Given):
    """What is left out stays as it is."""

    request: Annotated[str, Field(max_length=MAX_MESSAGE_CHARS)] | None = None
    cron: Annotated[str, Field(max_length=200, description="Five fields.")] | None = None
    time_zone: Annotated[str, Field(max_length=200, description="Such as Europe/Berlin.")] | None = None


@router.get("/schedules", summary="Owners: everyone's schedules, or those that need a bot, newest first")
def list_schedules(bot: Word = None, language: Spoken = "en", cursor: Cursor = None, limit: Limit = 50) -> Schedules:
    store = an_owners().store
    page = schedules.listed(store, bot, cursor, limit)
    return Schedules(schedules=_shown(store, page.items, language), next=page.next)


@router.patch("/schedules/<schedule>", summary="Owners: change a schedule, and tell its author")
def edit_schedule(schedule: IdInPath, body: Rescheduling, language: Spoken = "en") -> Schedule:
    call = an_owners()
    schedules.edit(call.deployment, call.account, schedule, body.model_dump(exclude_none=True), language)
    return _now(call.store, schedule, language)


@router.post("/schedules/<schedule>/pause", summary="Owners: pause a schedule, and tell its author")
def pause_schedule(schedule: IdInPath, language: Spoken = "en") -> Schedule:
    call = an_owners()
    schedules.order(call.deployment, call.account, schedule, "pause")
    return _now(call.store, schedule, language)


@router.post("/schedules/<schedule>/resume", summary="Owners: resume a schedule, and tell its author")
def resume_schedule(schedule: IdInPath, language: Spoken = "en") -> Schedule:
    call = an_owners()
    schedules.order(call.deployment, call.account, schedule, "resume")
    return _now(call.store, schedule, language)


@router.delete("/schedules/<schedule>", summary="Owners: delete a schedule, and tell its author")
def delete_schedule(schedule: IdInPath) -> Done:
    call = an_owners()
    schedules.order(call.deployment, call.account, schedule, "delete")
    return Done()


def _now(store: Store, schedule_id: str, language: Language) -> Schedule:
    return _shown(store, [schedules.known(store, schedule_id)], language)[0]


def _shown(store: Store, found: Sequence[records.Schedule], language: Language) -> list[Schedule]:
    found = as_they_stand(store, found)
    states = {task.id: task.state for task in store.tasks.many(each.last_task for each in found if each.last_task)}
    return [
        Schedule(
            id=each.id,
            request=redact(showing.request(each.timetable)),
            cron=each.timetable.cron,
            time_zone=each.timetable.time_zone,
            when=say_plainly(showing.when(each.timetable), language),
            author=each.author.id,
            authors_name=each.author.name,
            platform=each.address.platform,
            room=each.address.room_key,
            state=each.state,
            reason=say_plainly(each.reason, language) if each.reason else None,
            next_at=each.next_at,
            last_run=LastRun(task=task, at=each.last_at or 0, state=states.get(task))
            if (task := each.last_task)
            else None,
            failures=each.failures,
        )
        for each in found
    ]
