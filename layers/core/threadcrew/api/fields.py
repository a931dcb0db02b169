"""The types and helpers that the API's bodies and parameters share."""

from typing import Annotated, Literal, TypeVar
from urllib.parse import unquote

from aws_lambda_powertools.event_handler.openapi.params import Path, Query
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic_core import PydanticKnownError

from threadcrew.domain.bots.facts import flattened
from threadcrew.domain.federation import peers

Body = TypeVar("Body", bound=BaseModel)

ID = r"^[A-Za-z0-9_-]{1,64}$"
ADDRESS = rf"^[A-Za-z0-9_-]{{1,64}}@{peers.NAME}$"
_PEER_SUFFIX = rf"(\.{peers.NAME})?"
CONTACT = rf"^[\w-]{{1,64}}{_PEER_SUFFIX}$|{ADDRESS}"
_THREAD = r"^[A-Za-z0-9_-]{0,64}$"


def from_record(model: type[Body], record: object, /, **others: object) -> Body:
    """Builds a response body. Each of its fields that is not in `others` is the record's attribute of that name."""
    return model.model_validate({name: getattr(record, name) for name in model.model_fields.keys() - others} | others)


def _visible(text: str) -> str:
    if not (name := flattened(text)):
        raise PydanticKnownError("missing")
    return name


OneLine = AfterValidator(_visible)
Id = Annotated[str, Field(pattern=ID)]
Thread = Annotated[str, Field(pattern=_THREAD, description="A conversation of its own in the room.")]
BotName = Annotated[str, Field(pattern=rf"^[\w-]{{1,40}}{_PEER_SUFFIX}$")]
Time = Annotated[float, Field(description="Seconds since 1970.")]
Next = Annotated[str | None, Field(description="The `cursor` of the next page, if there may be one.")]

IdInPath = Annotated[str, Path(pattern=ID)]
ThreadInQuery = Annotated[str, Query(pattern=_THREAD)]
NameInPath = Annotated[str, Path(max_length=400), AfterValidator(unquote)]
NumberInPath = Annotated[int, Path(ge=1, lt=10**12)]
Limit = Annotated[int, Query(ge=1, le=100)]


class RequestBody(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Done(BaseModel):
    """The action succeeded, or had already been done."""


class Problem(BaseModel):
    code: str = Field(description="Stays the same in later releases.")
    message: str = Field(description="For people, in English.")


Rule = Literal["required", "too_long", "too_many", "too_small", "too_large", "malformed", "unexpected"]


class Failure(Problem):
    message: str = Field(description="For people, in English. What a chat would also say follows `Accept-Language`.")
    field: str | None = Field(default=None, description="A parameter or a part of the body, such as `definition.card`.")
    rule: Rule | None = Field(default=None, description="What is wrong with the field, if the code is `invalid`.")
    limit: int | None = Field(default=None, description="The length, count or number that the rule allows.")


class Error(BaseModel):
    error: Failure
