from typing import Annotated, Literal

from aws_lambda_powertools.event_handler.openapi.params import Query
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import Call, require_access_granting, require_owner
from threadcrew.api.fields import Done, IdInPath, Limit, RequestBody, Time, from_record
from threadcrew.api.routes.console.fields import InLanguage, PastedRoom
from threadcrew.console import triggers
from threadcrew.delivery.phrasebook import say_plainly
from threadcrew.domain.denials import Denial
from threadcrew.domain.phrases import phrase
from threadcrew.domain.settings import Language
from threadcrew.domain.task.task import State
from threadcrew.domain.text.redaction import redact
from threadcrew.domain.triggers import definitions
from threadcrew.domain.triggers import trigger as records
from threadcrew.domain.triggers.event import Outcome
from threadcrew.domain.triggers.filters import MAX_EXPRESSION_CHARS
from threadcrew.domain.triggers.posts import MAX_PATTERN_CHARS, plain_emoji
from threadcrew.domain.triggers.trigger import MAX_REQUEST_CHARS, Signature
from threadcrew.platforms.trigger_support import EXAMPLE_ROOM
from threadcrew.store import Store

router = APIGatewayHttpRouter()

_EVENTS_LISTED = 5

Short = Annotated[str, Field(max_length=100)]
Room = Annotated[
    str,
    Field(pattern=r"^[A-Za-z0-9_@.-]+(:[A-Za-z0-9_@.-]+){1,2}$", max_length=200, description=f"As {EXAMPLE_ROOM}."),
    PastedRoom,
]
Expression = Annotated[str, Field(max_length=MAX_EXPRESSION_CHARS, description="JMESPath over an event's body.")]
Request = Annotated[str, Field(max_length=MAX_REQUEST_CHARS, description="Empty if its events only end waits.")]
SendersSecret = Annotated[str, Field(pattern=r"^[!-~]{16,500}$", description="A webhook's, if its sender chooses it.")]
DryRun = Annotated[bool, Query(description="Check it and show it, but store nothing.")]


class TriggerWebhook(RequestBody):
    signature: Signature
    header: Short = Field(default="", description="The header that holds the signature, for `hmac`.")
    id_header: Short = Field(default="", description="The header that holds a delivery's id.")


class TriggerMessages(RequestBody):
    apps: list[Short] = Field(default=[], max_length=20, description="The ids of the apps whose posts are events.")
    pattern: str = Field(default="", max_length=MAX_PATTERN_CHARS, description="What a post has to match, in RE2.")
    emoji: Short = Field(default="", description="The reaction that asks about a post.")


class TriggerChanges(RequestBody):
    """A field that is left out stays as it is. `webhook` or `messages` replaces the source."""

    webhook: TriggerWebhook | None = None
    messages: TriggerMessages | None = None
    room: Room | None = None
    request: Request | None = None
    when: Expression | None = None
    key: Expression | None = None
    secret: SendersSecret | None = None


class NewTrigger(TriggerChanges):
    """It needs one of `webhook` and `messages`. It runs as you, so you have to be in its room."""

    name: Short
    room: Room


class TriggerEvent(BaseModel):
    id: str
    received_at: Time
    outcome: Outcome
    key: str
    reason: str | None = Field(description="Why it was refused or filtered.")
    task: str | None = Field(description="The task that it has opened, joined or woken.")
    task_state: State | None = Field(description="Null once the task is no longer kept.")


class TriggerEvents(BaseModel):
    events: list[TriggerEvent]


class Trigger(BaseModel):
    name: str
    source: str = Field(description="What sets it off, in words.")
    webhook: TriggerWebhook | None = Field(description="Its source, if that is a webhook and can be changed here.")
    messages: TriggerMessages | None = Field(description="Its source, if that is posts and can be changed here.")
    url: str | None = Field(description="Where a webhook's events are posted.")
    lacks_secret: bool = Field(description="It is a webhook that takes no event until it gets a secret.")
    when: str
    key: str
    request: str = Field(description="The request, with its bots' names in front.")
    room: str = Field(description='As "platform:installation:room".')
    person: str | None = Field(description="Whom it runs as. Null if that is whoever posts or reacts.")
    runs_as: str = Field(description="Whom it runs as, in words.")
    is_configured: bool = Field(description="It comes from the configuration, so here it is only paused and resumed.")
    state: Literal["active", "paused", "suspended"]
    reason: str | None = Field(description="Why it is suspended.")
    failures: int = Field(description="The number of consecutive failed runs.")
    events: list[TriggerEvent] = Field(description="Its five latest events, newest first.")


class Triggers(BaseModel):
    triggers: list[Trigger]


class SavedTrigger(BaseModel):
    trigger: Trigger
    secret: str | None = Field(description="A webhook's generated secret. It is never shown again.")


@router.get("/triggers", summary="Owners: all triggers, by name")
def list_triggers(language: InLanguage = "en") -> Triggers:
    call = require_owner()
    return Triggers(triggers=[_shown(call, each, language) for each in call.store.triggers.all()])


@router.post("/triggers", summary="Owners: make a trigger that runs as you")
def make_trigger(body: NewTrigger, dry_run: DryRun = False, language: InLanguage = "en") -> SavedTrigger:
    call = require_access_granting()
    source, address = _source(body, None), triggers.address_of(call.deployment, body.room)
    definition = records.Trigger(body.name, source, address, call.account.author)
    return _save(
        call, triggers.Wanted(_with_texts(definition, body), secret=body.secret or ""), language, dry_run=dry_run
    )


@router.patch("/triggers/<trigger>", summary="Owners: change a trigger, which then runs as you")
def edit_trigger(
    trigger: IdInPath, body: TriggerChanges, dry_run: DryRun = False, language: InLanguage = "en"
) -> SavedTrigger:
    call = require_access_granting()
    before = triggers.known(call.store, trigger)
    definition = _with_texts(before.definition, body).replace(source=_source(body, before.source))
    if body.room and body.room != before.address.room_key:
        definition = definition.replace(address=triggers.address_of(call.deployment, body.room))
    return _save(call, triggers.Wanted(definition, before, body.secret or ""), language, dry_run=dry_run)


@router.post("/triggers/<trigger>/secret", summary="Owners: replace a webhook's secret. It then runs as you")
def renew_trigger_secret(trigger: IdInPath, language: InLanguage = "en") -> SavedTrigger:
    call = require_access_granting()
    before = triggers.known(call.store, trigger)
    return _save(call, triggers.Wanted(before.definition, before, renews_secret=True), language)


@router.post("/triggers/<trigger>/pause", summary="Owners: pause a trigger, so that it refuses events")
def pause_trigger(trigger: IdInPath, language: InLanguage = "en") -> Trigger:
    return _ordered(trigger, "pause", language)


@router.post("/triggers/<trigger>/resume", summary="Owners: resume a trigger")
def resume_trigger(trigger: IdInPath, language: InLanguage = "en") -> Trigger:
    return _ordered(trigger, "resume", language)


@router.delete("/triggers/<trigger>", summary="Owners: delete a trigger")
def delete_trigger(trigger: IdInPath) -> Done:
    call = require_owner()
    triggers.order(call.deployment, call.account, trigger, "delete")
    return Done()


@router.get("/triggers/<trigger>/events", summary="Owners: a trigger's latest events, and what became of them")
def list_trigger_events(trigger: IdInPath, language: InLanguage = "en", limit: Limit = 20) -> TriggerEvents:
    store = require_owner().store
    return TriggerEvents(events=_events(store, triggers.known(store, trigger), limit, language))


def _events(store: Store, trigger: records.Trigger, limit: int, language: Language) -> list[TriggerEvent]:
    events = triggers.latest_events(store, trigger, limit)
    states = {task.id: task.state for task in store.tasks.many({each.task for each in events if each.task})}
    return [
        from_record(
            TriggerEvent,
            each,
            key=redact(each.key),
            reason=say_plainly(phrase(each.reason), language) if each.reason else None,
            task=each.task or None,
            task_state=states.get(each.task),
        )
        for each in events
    ]


def _source(body: TriggerChanges, before: records.Source | None) -> records.Source:
    hook, posts, source = body.webhook, body.messages, before
    if hook:
        source = records.Webhook(hook.signature, hook.header, hook.id_header)
    elif posts:
        source = records.Messages(tuple(posts.apps), posts.pattern, plain_emoji(posts.emoji))
    if source is None or (hook and posts):
        raise Denial("invalid", "invalid", "Give one of `webhook` and `messages`.", field="webhook")
    if body.secret and not isinstance(source, records.Webhook):
        raise Denial("invalid", "trigger_has_no_secret", "Only a webhook has a secret.", field="secret")
    return source


def _with_texts(definition: records.Trigger, body: TriggerChanges) -> records.Trigger:
    given = body.model_dump(include={"request", "when", "key"}, exclude_none=True)
    return definition.replace(**{name: text.strip() for name, text in given.items()})


def _save(call: Call, wanted: triggers.Wanted, language: Language, *, dry_run: bool = False) -> SavedTrigger:
    saved = triggers.save(call.deployment, call.account, wanted, language, dry_run=dry_run)
    return SavedTrigger(trigger=_shown(call, saved.trigger, language), secret=saved.secret)


def _ordered(name: str, action: str, language: Language) -> Trigger:
    call = require_owner()
    triggers.order(call.deployment, call.account, name, action)
    return _shown(call, triggers.known(call.store, name), language)


def _shown(call: Call, one: records.Trigger, language: Language) -> Trigger:
    source = one.source
    return from_record(
        Trigger,
        one,
        source=say_plainly(definitions.source_in_words(source), language),
        webhook=from_record(TriggerWebhook, source) if one.made_by and isinstance(source, records.Webhook) else None,
        messages=from_record(TriggerMessages, source) if one.made_by and isinstance(source, records.Messages) else None,
        url=definitions.url_of(one, call.deployment.settings.url),
        lacks_secret=definitions.lacks_secret(one),
        request=redact(one.request),
        room=one.address.room_key,
        person=one.author.id if definitions.has_fixed_person(one) else None,
        runs_as=say_plainly(definitions.person_in_words(one), language),
        is_configured=one.made_by is None,
        reason=say_plainly(one.reason, language) if one.reason else None,
        events=_events(call.store, one, _EVENTS_LISTED, language),
    )
