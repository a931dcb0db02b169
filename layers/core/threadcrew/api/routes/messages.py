from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import current_call
from threadcrew.api.fields import Done, Id, IdInPath, Limit, Next, NumberInPath, RequestBody, Thread, ThreadInQuery
from threadcrew.api.message_fields import Message, shown
from threadcrew.api.routes.accounts import Contact
from threadcrew.delivery.phrasebook import say_plainly
from threadcrew.domain.files.file import MAX_FILES
from threadcrew.domain.messages.message import MAX_MESSAGE_CHARS
from threadcrew.domain.people import accounts
from threadcrew.domain.people.person import TIME_ZONE
from threadcrew.features.webchat import membership, message_pages, message_writes

NumberCursor = Annotated[str | None, Query(pattern=r"^[1-9][0-9]{0,10}$", description="An earlier page's `next`.")]
Text = Annotated[str, Field(max_length=MAX_MESSAGE_CHARS, description="Markdown.")]

router = APIGatewayHttpRouter()


class NewMessage(RequestBody):
    client_id: Id = Field(description="The same one again posts nothing, and gives the same message.")
    text: Text = ""
    thread: Thread = ""
    mentions: Annotated[list[Contact], Field(max_length=50)] = Field([], description="Each is in the text, after `@`.")
    quote: Annotated[int, Field(ge=1, lt=10**12)] | None = None
    files: Annotated[list[Id], Field(max_length=MAX_FILES)] = []
    time_zone: Annotated[str, Field(pattern=rf"^({TIME_ZONE})?$")] = Field(
        "", description="Yours, as an IANA name such as `Europe/Berlin`. One that is not known counts as none."
    )


class Edit(RequestBody):
    text: Text


class Press(RequestBody):
    client_id: Id = Field(description="The same one again does nothing more.")
    value: Annotated[str, Field(max_length=64)]


class Pressed(BaseModel):
    notice: str = Field(description="What has come of it, for you alone.")


class Messages(BaseModel):
    version: int = Field(description="The room's version before this page was read. Ask for the changes after it.")
    messages: list[Message] = Field(description="Newest first.")
    next: Next


class Changes(BaseModel):
    version: int = Field(description="The room's version up to which this page goes.")
    messages: list[Message] = Field(description="The new and changed messages, as they are now, oldest first.")
    more: bool = Field(description="There are later changes.")
    room_changed: bool = Field(description="The room's name, members or bots have changed.")
    reset: bool = Field(description="The version in `after` is over 30 days old. Start again from the newest page.")
    read: dict[str, int] = Field(description="The last message that each member has read.")
    answering: str | None = Field(
        description="The bot that would answer your next plain message in `thread`. Null in a room of people."
    )


@router.get(
    "/rooms/<room>/messages",
    summary="A page of a room's history. A message's id is a cursor too",
    description="A page has up to 100 messages and 4 MB.",
)
def history(room: IdInPath, cursor: NumberCursor = None, limit: Limit = 50) -> Messages:
    call = current_call()
    found, before = membership.joined(call.store, room, call.account), int(cursor) if cursor else None
    return _messages(room, message_pages.history(call.store, found, before, limit, call.deployment.clock()))


@router.get(
    "/rooms/<room>/search",
    summary="The messages that have all of some words. A page may be empty",
    description="One request reads 1,000 messages, newest first, and then gives a cursor.",
)
def search(
    room: IdInPath,
    q: Annotated[str, Query(pattern=r"\S", max_length=200)],
    cursor: NumberCursor = None,
    limit: Limit = 20,
) -> Messages:
    call = current_call()
    found, before = membership.joined(call.store, room, call.account), int(cursor) if cursor else None
    return _messages(room, message_pages.search(call.store, found, q, before, limit, call.deployment.clock()))


@router.get(
    "/rooms/<room>/changes",
    summary="What has happened in a room after a version",
    description="A page has up to 100 changes and 4 MB.",
)
def changes(room: IdInPath, after: Annotated[int, Query(ge=0, lt=10**12)], thread: ThreadInQuery = "") -> Changes:
    call = current_call()
    found = membership.joined(call.store, room, call.account)
    page = message_pages.changes(call.store, found, after, call.deployment.clock())
    marks = call.store.rooms.read_marks_in(room)
    return Changes(
        version=page.version,
        messages=shown(call.store, room, page.entries, call.account),
        more=page.version < found.version,
        room_changed=page.has_room_changed,
        reset=page.is_lost,
        read={account: up_to for account, up_to in marks.items() if found.has(account)},
        answering=message_writes.answering(call.store, found, call.account, thread),
    )


@router.post(
    "/rooms/<room>/messages",
    summary="Send a message",
    description="In your own room and in a chat with a bot, every message is a request. Elsewhere it is one only if "
    "it names a bot, quotes a bot or a notice, or is a command such as `/stop`. Bots' names at the start "
    "of the text count as they are, and so does `@管家` anywhere. Any other mention has to be in "
    "`mentions`, and in the room. Several bots work in the order of their names. In a mirror, the message "
    "is pending until the room's home has it. A message has up to 40,000 characters. One person may send "
    "120 a minute, and of those `requests_per_author_per_minute` to bots.",
)
def send(room: IdInPath, body: NewMessage) -> Message:
    call, mentions = current_call(), tuple(accounts.Contact(each.kind, each.id) for each in body.mentions)
    draft = message_writes.Draft(
        body.client_id, body.text, body.thread, mentions, body.quote, tuple(body.files), body.time_zone
    )._replace(via_limited_token=call.has_limited_token)
    return shown(call.store, room, [message_writes.send(call.deployment, call.account, room, draft)], call.account)[0]


@router.patch("/rooms/<room>/messages/<message>", summary="Edit a message of yours")
def edit(room: IdInPath, message: NumberInPath, body: Edit) -> Done:
    call = current_call()
    message_writes.amend(call.deployment, call.account, room, message, "edit", body.text)
    return Done()


@router.post("/rooms/<room>/messages/<message>/recall", summary="Take back a message of yours, leaving a mark")
def recall(room: IdInPath, message: NumberInPath) -> Done:
    call = current_call()
    message_writes.amend(call.deployment, call.account, room, message, "recall")
    return Done()


@router.delete("/rooms/<room>/messages/<message>", summary="Delete a message of yours, or as an admin anyone's")
def delete(room: IdInPath, message: NumberInPath) -> Done:
    call = current_call()
    message_writes.amend(call.deployment, call.account, room, message, "delete")
    return Done()


@router.post("/rooms/<room>/messages/<message>/presses", summary="Press one of a message's buttons")
def press(room: IdInPath, message: NumberInPath, body: Press) -> Pressed:
    call = current_call()
    notices = message_writes.press(
        call.deployment,
        call.account,
        room,
        message,
        body.client_id,
        body.value,
        via_limited_token=call.has_limited_token,
    )
    return Pressed(notice="\n".join(say_plainly(each, call.deployment.settings.language) for each in notices))


def _messages(room: str, page: message_pages.EntryPage) -> Messages:
    messages = shown(current_call().store, room, page.entries, current_call().account)
    return Messages(version=page.version, messages=messages, next=str(page.next) if page.next else None)
