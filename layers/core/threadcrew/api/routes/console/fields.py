"""The parameters and bodies that several of the console's routes share."""

from typing import Annotated, Any, Self

from aws_lambda_powertools.event_handler.openapi.params import Query
from pydantic import BaseModel, BeforeValidator, Field

from threadcrew.api.fields import Time, from_record
from threadcrew.console.audit import person_of
from threadcrew.domain import audit
from threadcrew.domain.settings import Language
from threadcrew.domain.usage import Spend
from threadcrew.platforms import with_our_room_id
from threadcrew.store.reader import END_OF_TIME

Cursor = Annotated[str | None, Query(max_length=64, description="An earlier page's `next`, with the same filters.")]
TimeFilter = Annotated[float, Query(ge=0, le=END_OF_TIME, description="Seconds since 1970.")]
TextFilter = Annotated[str | None, Query(max_length=200)]
PersonFilter = Annotated[str | None, Query(max_length=200, description="A person's id, or their name or a part of it.")]
InLanguage = Annotated[Language, Query(description="The language of reasons and other text that we write.")]
PastedRoom = BeforeValidator(lambda room: with_our_room_id(room) if isinstance(room, str) else room)
"""Also takes a room's id or link as its platform shows it."""


class Cost(BaseModel):
    calls: int
    tokens: int | None = Field(description="The tokens of the calls that reported any. Null if none did.")
    dollars: float | None = Field(description="The cost of the calls whose price is known. Null if no price is.")
    calls_of_unknown_tokens: int
    calls_of_unknown_cost: int

    @classmethod
    def of(cls, spend: Spend, **whose: Any) -> Self:
        return cls(
            calls=spend.calls,
            tokens=spend.known_tokens,
            dollars=spend.known_dollars,
            calls_of_unknown_tokens=spend.uncounted,
            calls_of_unknown_cost=spend.unpriced,
            **whose,
        )


class AuditEvent(BaseModel):
    at: Time
    event: str
    task: str = Field(description="Empty if it is about a person, a room or an installation.")
    root_message: str
    conversation: str = Field(description="Without a task, whom or what it is about.")
    person: str = Field(description="The id of whom it is about. Empty if it is about nobody.")
    author: str
    actor: str
    route: str
    attempt: int
    reason: str
    bot: str | None
    seconds: float | None
    tokens: int | None
    dollars: float | None

    @classmethod
    def of(cls, event: audit.AuditEvent) -> Self:
        return from_record(cls, event, person=person_of(event))
