from typing import Annotated, Literal
from urllib.parse import unquote

from aws_lambda_powertools.event_handler.openapi.params import Path
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import AfterValidator, BaseModel, Field, TypeAdapter

from threadcrew.api.call import Call, current_call
from threadcrew.api.fields import (
    ADDRESS,
    BotName,
    Done,
    IdInPath,
    NumberInPath,
    Problem,
    RequestBody,
    Time,
    from_record,
)
from threadcrew.api.message_fields import Message, shown
from threadcrew.domain.federation.peer_messages import Objection
from threadcrew.domain.federation.shared_rooms import Action
from threadcrew.domain.webchat.rooms import MOST_BOTS_LENT
from threadcrew.features.webchat import membership
from threadcrew.features.webchat.shared import guest_requests, guests, invitations, loans

_address = TypeAdapter[str](Annotated[str, Field(pattern=ADDRESS)])

AddressInPath = Annotated[
    str,
    Path(max_length=100, description="`account@deployment`."),
    AfterValidator(lambda given: _address.validate_python(unquote(given))),
]

router = APIGatewayHttpRouter()


class Invited(BaseModel):
    address: str
    expires_at: Time
    failure: Problem | None = Field(description="Why the invitation has not reached their deployment.")


class GuestBots(RequestBody):
    bots: Annotated[list[BotName], Field(min_length=1, max_length=MOST_BOTS_LENT)]
    monthly_dollars: Annotated[float, Field(ge=0.01, le=10_000, description="For this guest in this room.")]


class LentBots(BaseModel):
    address: str
    bots: list[str]
    monthly_dollars: float
    used_dollars: float = Field(description="In this calendar month, by UTC.")
    lender: str = Field(description="The admin whose rights the guest uses.")


class GuestsBots(BaseModel):
    lent: list[LentBots]
    lendable: list[str] = Field(description="The bots that you may lend here.")


class InvitedGuests(BaseModel):
    invited: list[Invited]


class RoomInvitation(BaseModel):
    id: str
    home: str = Field(description="The deployment whose room it is. The names are its word.")
    name: str
    inviter: str
    expires_at: Time
    state: Literal["open", "accepted", "void"] = Field(description="It is listed until its room arrives.")
    failure: Problem | None = Field(description="Why your acceptance has not got there.")


class Pending(BaseModel):
    number: int
    action: Action
    message: Message = Field(description="The message as it will be once the action succeeds.")
    failure: Problem | None = Field(description="Why the action failed. It stays until you resend or discard it.")


class Pendings(BaseModel):
    pending: list[Pending] = Field(description="In order.")


@router.get("/rooms/<room>/guests", summary="The people of other deployments who are invited to a room")
def list_invited(room: IdInPath) -> InvitedGuests:
    call = current_call()
    invited = guests.invited(call.store, membership.joined(call.store, room, call.account), call.deployment.clock())
    listed = (Invited(address=to, expires_at=it.expires_at, failure=_problem(it.failure)) for to, it in invited.items())
    return InvitedGuests(invited=list(listed))


@router.put("/rooms/<room>/guests/<address>", summary="Admins: invite a person of another deployment to a group")
def invite_guest(room: IdInPath, address: AddressInPath) -> Done:
    call = current_call()
    guests.invite(call.deployment, call.account, room, address)
    return Done()


@router.delete("/rooms/<room>/guests/<address>", summary="Admins: take a guest out, or withdraw their invitation")
def remove_guest(room: IdInPath, address: AddressInPath) -> Done:
    call = current_call()
    guests.remove(call.deployment, call.account, room, address)
    return Done()


@router.get("/rooms/<room>/guest-bots", summary="Admins: the bots that a room's guests may use, and their budgets")
def list_guests_bots(room: IdInPath) -> GuestsBots:
    call = current_call()
    found, now = membership.run_by(call.store, room, call.account), call.deployment.clock()
    lent = [
        from_record(LentBots, loan, address=guest, used_dollars=loans.used_dollars(call.store, found, guest, loan, now))
        for guest in found.guests
        if (loan := found.loan_to(guest))
    ]
    return GuestsBots(lent=lent, lendable=[card.name for card in loans.lendable(call.store, found, call.account)])


@router.put(
    "/rooms/<room>/guest-bots/<address>",
    summary="Admins: let a guest use these bots, within a budget",
    description="You can lend the bots that you may use here, except a peer's or one on a host. Only an owner can lend "
    "one that has `people` or `roles`.",
)
def lend_bots(room: IdInPath, address: AddressInPath, body: GuestBots) -> Done:
    call = current_call()
    loans.lend(call.deployment, call.account, room, address, [bot.lower() for bot in body.bots], body.monthly_dollars)
    return Done()


@router.delete("/rooms/<room>/guest-bots/<address>", summary="Admins: take a guest's bots away, and stop their tasks")
def withdraw_bots(room: IdInPath, address: AddressInPath) -> Done:
    call = current_call()
    loans.lend(call.deployment, call.account, room, address, (), 0)
    return Done()


@router.post("/room-invitations/<invitation>/accept", summary="Accept your invitation to another deployment's room")
def accept_invitation(invitation: IdInPath) -> Done:
    call = current_call()
    invitations.accept(call.deployment, call.account, invitation)
    return Done()


@router.delete("/room-invitations/<invitation>", summary="Decline your invitation to a room")
def decline_invitation(invitation: IdInPath) -> Done:
    call = current_call()
    invitations.decline(call.deployment, call.account, invitation)
    return Done()


@router.get("/rooms/<room>/pending", summary="What you have done in a mirror that it does not show yet")
def list_pending(room: IdInPath) -> Pendings:
    call = current_call()
    waiting = guest_requests.of(call.store, membership.joined(call.store, room, call.account), call.account)
    pairs = zip(waiting, shown(call.store, room, [each.entry for each in waiting], call.account), strict=True)
    pending = [from_record(Pending, each, message=message, failure=_problem(each.failure)) for each, message in pairs]
    return Pendings(pending=pending)


@router.delete("/rooms/<room>/pending/<number>", summary="Discard a pending action that has failed")
def discard_pending(room: IdInPath, number: NumberInPath) -> Done:
    call = current_call()
    guest_requests.discard(call.deployment, call.account, room, number)
    return Done()


def invitations_of(call: Call) -> list[RoomInvitation]:
    return [
        from_record(RoomInvitation, one, id=invitations.id_of(one), home=one.home.name, failure=_problem(one.failure))
        for one in invitations.of(call.store, call.account, call.deployment.clock())
    ]


def _problem(objection: Objection | None) -> Problem | None:
    return Problem(code=objection.cause, message=objection.words) if objection else None
