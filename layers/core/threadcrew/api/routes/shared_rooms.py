from typing import Annotated, Literal
from urllib.parse import unquote

from aws_lambda_powertools.event_handler.openapi.params import Path
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import AfterValidator, BaseModel, Field, TypeAdapter

from threadcrew.api.call import Call, current_call
from threadcrew.api.fields import ADDRESS, Done, IdInPath, NumberInPath, Problem, Time, from_record
from threadcrew.api.message_fields import Message, shown
from threadcrew.domain.federation.peer_messages import Objection
from threadcrew.domain.federation.shared_rooms import Action
from threadcrew.features.webchat import membership
from threadcrew.features.webchat.shared import guest_requests, guests, invitations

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
    pairs = zip(waiting, shown(call.store, room, [each.entry for each in waiting]), strict=True)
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
