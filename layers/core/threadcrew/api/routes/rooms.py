from typing import Annotated, Literal

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import Call, current_call
from threadcrew.api.fields import BotName, Done, Id, IdInPath, NameInPath, OneLine, RequestBody, Time, from_record
from threadcrew.api.routes.shared_rooms import RoomInvitation, invitations_of
from threadcrew.domain.bots.catalog import CONCIERGES_CARD, Catalog
from threadcrew.domain.people import access
from threadcrew.domain.text.redaction import redact
from threadcrew.domain.webchat import rooms as records
from threadcrew.domain.webchat.rooms import LONGEST_NAME, MOST_MEMBERS, Role, RoomKind
from threadcrew.features.webchat import conversations, membership, message_pages, rooms
from threadcrew.platforms.web import inbound
from threadcrew.tasks import saved_crews

_LONGEST_CARD = 500

RoomName = Annotated[str, Field(max_length=LONGEST_NAME), OneLine]

router = APIGatewayHttpRouter()


class Member(BaseModel):
    id: str = Field(description="An account's id, or the address of a person of another deployment.")
    role: Role
    name: str | None = Field(description="The name of a person of another deployment.")
    home: str | None = Field(description="Their deployment. Always show it with the name.")


class Room(BaseModel):
    id: str
    kind: RoomKind = Field(description="`own` is with your concierge, `bot` with one bot, `direct` with one person.")
    name: str = Field(description="Only a group or a task room has a name.")
    members: list[Member]
    bot: str | None
    source: str | None = Field(
        description="For a task room, the room that asked. For a further conversation, the first."
    )
    task: str | None
    home: str | None = Field(description="For a mirror, the deployment whose room it is.")
    version: int
    last: int = Field(description="The id of its newest message.")
    read: int = Field(description="The id of the last message that you have read.")
    unread: int
    mention: int | None = Field(description="The newest unread message that mentions you or awaits your approval.")
    active_at: Time


class Rooms(BaseModel):
    rooms: list[Room] = Field(description="The last to be active first.")
    address: str | None = Field(description="By which people of other deployments can invite you.")
    invitations: list[RoomInvitation] = Field(description="Your invitations to rooms of other deployments.")
    people_revision: str = Field(description="When it changes, read `/accounts` again.")


class NewGroup(RequestBody):
    client_id: Id = Field(description="The same one again gives the same room.")
    name: RoomName
    members: Annotated[list[Id], Field(max_length=MOST_MEMBERS)] = []


class WithPerson(RequestBody):
    person: Id


class WithBot(RequestBody):
    bot: BotName


class NewConversation(RequestBody):
    client_id: Id = Field(description="The same one again gives the same room.")


class Conversation(BaseModel):
    room: str
    title: str = Field(description="The beginning of its first request. Empty if it has none.")
    active_at: Time


class Conversations(BaseModel):
    conversations: list[Conversation] = Field(description="The last to be active first.")


class RoomRenaming(RequestBody):
    name: RoomName


class Seating(RequestBody):
    role: Role = "member"


class Reading(RequestBody):
    up_to: Annotated[int, Field(ge=0, lt=10**12)]


class RoomBot(BaseModel):
    name: str
    card: str
    host: str | None
    home: str | None = Field(description="The deployment whose bot it is, unless it is ours.")
    state: Literal["usable", "forbidden", "disabled", "absent"] = Field(description="For you, in this room.")


class RoomCrew(BaseModel):
    name: str
    goal: str


class RoomBots(BaseModel):
    bots: list[RoomBot]
    crews: list[RoomCrew] = Field(description="The saved crews that a request can name here.")
    may_search: bool = Field(description="Whether you may search the directory for more.")


class BotChange(RequestBody):
    action: Literal["add", "remove", "enable", "disable"]


@router.get("/rooms", summary="Your rooms")
def list_rooms() -> Rooms:
    call = current_call()
    joined = sorted(call.store.rooms.of(call.account.id), key=lambda room: -room.active_at)
    marks = call.store.rooms.read_marks_of(call.account.id, (room.id for room in joined))
    home = call.deployment.settings.federation.name
    return Rooms(
        rooms=[_room(room, call.account.id, marks.get(room.id, 0)) for room in joined],
        address=records.address(call.account.id, home) if home else None,
        invitations=invitations_of(call) if home else [],
        people_revision=call.store.accounts.revision(),
    )


@router.post("/rooms", summary="Open a group")
def open_group(body: NewGroup) -> Room:
    call = current_call()
    return _one(call, rooms.open_group(call.deployment, call.account, body.client_id, body.name, body.members))


@router.post("/direct-chats", summary="Open or find your chat with a person")
def open_direct(body: WithPerson) -> Room:
    call = current_call()
    return _one(call, rooms.open_direct(call.deployment, call.account, body.person))


@router.post("/bot-chats", summary="Open or find your chat with a bot")
def open_with_bot(body: WithBot) -> Room:
    call = current_call()
    return _one(call, rooms.open_with_bot(call.deployment, call.account, body.bot.lower()))


@router.post("/rooms/<room>/conversations", summary="Begin another conversation with this room's bot, in a new room")
def begin_conversation(room: IdInPath, body: NewConversation) -> Room:
    call = current_call()
    return _one(call, conversations.begin(call.deployment, call.account, room, body.client_id))


@router.get("/rooms/<room>/conversations", summary="All your conversations with this room's bot")
def list_conversations(room: IdInPath) -> Conversations:
    call = current_call()
    found = conversations.titled(call.store, call.account, room)
    listed = [Conversation(room=each.id, title=title, active_at=each.active_at) for each, title in found]
    return Conversations(conversations=listed)


@router.get("/rooms/<room>", summary="A room")
def get_room(room: IdInPath) -> Room:
    call = current_call()
    return _one(call, membership.joined(call.store, room, call.account))


@router.patch("/rooms/<room>", summary="Admins: rename a room")
def rename_room(room: IdInPath, body: RoomRenaming) -> Done:
    call = current_call()
    rooms.rename(call.deployment, call.account, room, body.name)
    return Done()


@router.delete("/rooms/<room>", summary="Admins: delete a room, with its messages")
def close_room(room: IdInPath) -> Done:
    call = current_call()
    rooms.close(call.deployment, call.account, room)
    return Done()


@router.put(
    "/rooms/<room>/members/<account>",
    summary="Admins: add a member, or change their role",
    description="A room has up to 200 members. Someone who is in 500 rooms already cannot be added.",
)
def put_member(room: IdInPath, account: IdInPath, body: Seating) -> Done:
    call = current_call()
    rooms.put_member(call.deployment, call.account, room, account, body.role)
    return Done()


@router.delete("/rooms/<room>/members/<account>", summary="Leave a room, or as its admin take a member out")
def remove_member(room: IdInPath, account: IdInPath) -> Done:
    call = current_call()
    rooms.remove_member(call.deployment, call.account, room, account)
    return Done()


@router.put("/rooms/<room>/read", summary="Say how far you have read")
def mark_read(room: IdInPath, body: Reading) -> Done:
    call = current_call()
    message_pages.mark_read(call.deployment, call.account, room, body.up_to)
    return Done()


@router.get("/rooms/<room>/bots", summary="A room's bots, and those that you could add")
def room_bots(room: IdInPath) -> RoomBots:
    call = current_call()
    if (found := membership.joined(call.store, room, call.account)).home:
        names = loan.bots if (loan := found.loan_to(call.account.id)) else ()
        lent = [RoomBot(name=name, card="", host=None, home=found.home, state="usable") for name in names]
        return RoomBots(bots=lent, crews=[], may_search=False)
    catalog = membership.catalog(call.store, found, call.account)
    configured = Catalog(catalog.scope, catalog.author)
    states = {"objection.unknown": "absent", "objection.disabled": "disabled"}
    bots = []
    for card in (CONCIERGES_CARD, *call.store.bots.cards_for(catalog)):  # not cached: a bot may be brand new
        may_add = catalog.scope.only is None and access.may_add_bot(catalog.author, is_at_home=configured.holds(card))
        if catalog.holds(card) or may_add:
            why = catalog.objection(card.name, card)
            state = states.get(why.key, "forbidden") if why else "usable"
            text = card.text[:_LONGEST_CARD]
            bots.append({"name": card.name, "card": text, "host": card.host, "home": card.home, "state": state})
    federation = call.deployment.settings.federation
    may_search = bool(federation.name) and access.may_search(catalog.author, federation)
    saved = saved_crews.surely_visible(call.store, inbound.address(found.id), catalog.author)
    crews = [RoomCrew(name=name, goal=redact(saved[name].plan.goal)[:_LONGEST_CARD]) for name in sorted(saved)]
    return RoomBots.model_validate({"bots": bots, "crews": crews, "may_search": may_search})


@router.put("/rooms/<room>/bots/<bot>", summary="Admins: add, remove, enable or disable a bot in a room")
def change_bot(room: IdInPath, bot: NameInPath, body: BotChange) -> Done:
    call = current_call()
    rooms.change_bots(call.deployment, call.account, room, body.action, bot.lower())
    return Done()


def _one(call: Call, room: records.Room) -> Room:
    return _room(room, call.account.id, call.store.rooms.read_mark(room.id, call.account.id).up_to)


def _room(room: records.Room, account: str, marked: int) -> Room:
    read = max(marked, room.members[account].since)
    return from_record(
        Room,
        room,
        members=[
            Member(id=id_, role=member.role, name=member.name or None, home=records.home_of(id_) or None)
            for id_, member in room.members.items()
        ],
        bot=room.bot or None,
        source=room.source or None,
        task=room.task or None,
        home=room.home or None,
        read=read,
        unread=room.unread(read),
        mention=max((id_ for id_ in room.mentions.get(account, ()) if id_ > read), default=None),
    )
