"""A model's prompt and reply, independent of the provider."""

import re
from collections.abc import Awaitable, Callable, Coroutine
from enum import Enum, auto
from functools import cache
from typing import Any, NamedTuple, Protocol, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import WithDefaultSchema

from threadcrew.domain.files.file import File
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import Model, ModelKey
from threadcrew.domain.task.attempt_results import Misconfiguration, Outage, Result
from threadcrew.domain.task.transcripts import Exchange, ToolCall, ToolSpec, Trim, Turn
from threadcrew.domain.text.protocol import strip_protocol
from threadcrew.prompts.texts import TEXTS

Output = TypeVar("Output", bound=BaseModel)


class Prompt(NamedTuple):
    system: str
    user: str
    tools: tuple[ToolSpec, ...] = ()
    """The tools that the model may call instead of answering."""
    output: type[BaseModel] | None = None
    """The schema that the answer must match, for structured output."""
    media: tuple[tuple[File, bytes], ...] = ()
    history: tuple[Exchange, ...] = ()
    """The conversation before `user`."""
    turns: tuple[Turn, ...] = ()
    """The model's replies since `user`, with the outputs of their calls."""
    trim: Trim = Trim()
    forces_output: bool = True
    """False for a server that refuses to force a tool choice."""

    @property
    def callable_tools(self) -> tuple[ToolSpec, ...]:
        return (spec_of(self.output),) if self.output else self.tools


class Cause(Enum):
    """Why a request failed, as far as that decides what to do next."""

    UNAVAILABLE = auto()
    """A transient failure: a rate limit, a server error, a broken connection or silence."""
    UNPAID = auto()
    BAD_KEY = auto()
    UNKNOWN_MODEL = auto()
    WRONG_API = auto()
    NO_STREAM = auto()
    TOO_LONG = auto()
    STALE_REASONING = auto()
    """Reasoning from an earlier turn no longer fits the request that it is sent back in."""
    CANNOT_FORCE = auto()
    HOPELESS = auto()
    """The model gave no answer, and a retry would end the same way."""
    CAPPED = auto()
    """The request was not sent, because one of our own caps is reached."""
    OTHER = auto()


class ModelFailure(NamedTuple):
    reason: Phrase
    cause: Cause = Cause.OTHER
    status: int = 0
    """The HTTP status, if the provider answered with one."""
    message: str = ""
    """The provider's own words."""
    retry_after_s: float = 0
    outage: Outage | None = None
    misconfiguration: Misconfiguration | None = None
    was_cut_off: bool = False
    """The provider had accepted the request before it broke off or timed out, and so may charge for it."""

    @property
    def was_turned_away(self) -> bool:
        """True for a 4xx. After any other failure the provider may have done the work, and may charge for it."""
        return 400 <= self.status < 500

    @property
    def may_object_to_content(self) -> bool:
        """Whether the same request might pass without its images or its tools."""
        is_about_content = self.cause in (Cause.OTHER, Cause.TOO_LONG, Cause.CANNOT_FORCE)
        return is_about_content and self.status in (400, 404, 413, 415, 422, 500, 501)


class Reply(NamedTuple):
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    cut_off: bool = False
    """The reply reached the model's token limit."""
    filtered: bool = False
    """The provider withheld the rest of the reply."""
    lacks_a_call: bool = False
    """A faulty tool call was removed from the text."""
    failure: ModelFailure | None = None
    tokens: int = 0
    dollars: float | None = None
    has_thoughts: bool = False
    """The provider gave the model's reasoning in a field of its own."""
    reasoning: str = ""
    """The serialised reasoning, which must be sent back with the outputs of the calls."""
    asked: Prompt | None = None
    """The prompt that was finally sent, after any trimming or retry."""

    @property
    def tool(self) -> str | None:
        """The name of the first tool called, which counts as the decision where one was asked for."""
        return self.calls[0].tool if self.calls else None

    @property
    def arguments(self) -> str:
        return self.calls[0].arguments if self.calls else ""

    @property
    def json(self) -> str:
        """The arguments of its tool call or, where a server answers in JSON instead, its text."""
        return self.arguments or "{}" if self.tool else re.sub(r"\A```(?:json)?|```\Z", "", strip_protocol(self.text))

    @property
    def is_prose(self) -> bool:
        """Whether the reply is plain text rather than a tool call or JSON."""
        return not self.tool and self.json.lstrip()[:1] not in ("", "{", "[")

    @property
    def notes(self) -> tuple[Phrase, ...]:
        """The notes to post under this reply."""
        was_shortened = self.asked is not None and self.asked.trim.most_chars is not None
        happened = {"note.filtered": self.filtered, "note.no_call": self.lacks_a_call, "note.shortened": was_shortened}
        return tuple(phrase(key) for key, has_happened in happened.items() if has_happened)

    def as_result(self) -> Result:
        if (failure := self.failure) is None:
            return Result(self.text, self.cut_off, notes=self.notes)
        final = failure.cause in (Cause.UNPAID, Cause.TOO_LONG, Cause.HOPELESS)
        failed = Result(error=failure.reason, outage=failure.outage, misconfiguration=failure.misconfiguration)
        return failed.replace(final=final, is_capped=failure.cause is Cause.CAPPED)

    def parsed(self, output: type[Output]) -> Output | Phrase:
        """Parse the reply as structured output, or return what is wrong with it."""
        if self.cut_off:
            return phrase("reason.malformed", detail=TEXTS["replies"]["cut_off"])
        try:
            return output.model_validate_json(self.json)
        except ValidationError as error:
            problem = error.errors()[0]
            detail = f"{'.'.join(map(str, problem['loc']))} {problem['msg']}"[:300]
            return phrase("reason.malformed", detail=TEXTS["replies"]["not_the_form"] if self.is_prose else detail)


class Listener(Protocol):
    def __call__(self, piece: str, *, has_thoughts: bool = False) -> None:
        """Receive the next piece of a reply's text."""


class Asker(Protocol):
    def ask(
        self, model: Model, key: ModelKey, prompt: Prompt, listener: Listener | None = None
    ) -> Coroutine[Any, Any, Reply]:
        """Send exactly one request."""


Ask = Callable[[Prompt], Awaitable[Reply]]


def tool_name(form: type[BaseModel]) -> str:
    return re.sub("(?<=.)(?=[A-Z])", "_", form.__name__).lower()


@cache
def spec_of(form: type[BaseModel]) -> ToolSpec:
    schema = form.model_json_schema(schema_generator=_LeanSchema)
    schema.pop("title", None)
    return ToolSpec(tool_name(form), schema.pop("description", ""), schema)


class _LeanSchema(GenerateJsonSchema):
    """Leaves out titles and empty defaults, which tell a model nothing and would be sent with every request."""

    def default_schema(self, schema: WithDefaultSchema) -> JsonSchemaValue:
        is_empty = schema.get("default") in ("", None, [])
        return self.generate_inner(schema["schema"]) if is_empty else super().default_schema(schema)

    def field_title_should_be_set(self, schema: object) -> bool:
        return False
