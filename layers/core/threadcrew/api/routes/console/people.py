from collections.abc import Sequence

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import require_access_granting, require_owner
from threadcrew.api.fields import Limit, NameInPath, Next, RequestBody
from threadcrew.api.routes.console.fields import Cursor
from threadcrew.console import identities, people
from threadcrew.deployment import Deployment
from threadcrew.domain.people.accounts import account_of
from threadcrew.domain.people.person import Person

router = APIGatewayHttpRouter()


class Identity(BaseModel):
    identity: str = Field(description='As "platform:id".')
    name: str
    access: people.Access = Field(description="`role` leaves it to what their platform says that they are.")
    linked: list[str] = Field(description="Their other identities.")
    creates_bots: bool = Field(description="By an owner's word. Owners, and those whom `new_bots` names, may anyway.")
    owner_on: list[str] = Field(description="The platforms where they are an owner, or will be again once restored.")


class Rights(RequestBody):
    creates_bots: bool


class Identities(BaseModel):
    people: list[Identity]
    next: Next


@router.get("/people", summary="Owners: who has been added, removed or linked, and who has asked this month")
def list_people(cursor: Cursor = None, limit: Limit = 100) -> Identities:
    call = require_owner()
    page = people.known(call.deployment, cursor, limit)
    return Identities(people=_shown(call.deployment, page.items), next=page.next)


@router.put("/people/<identity>", summary="Owners: let a guest, an outsider or someone who was removed ask")
def add_person(identity: NameInPath) -> Identity:
    call = require_access_granting()
    return _shown(call.deployment, [people.add(call.deployment, call.account, identities.parsed(identity))])[0]


@router.patch("/people/<identity>", summary="Owners: say whether a person may create bots by asking, on every platform")
def change_rights(identity: NameInPath, body: Rights) -> Identity:
    call = require_access_granting() if body.creates_bots else require_owner()
    person = people.let_create_bots(call.deployment, call.account, identities.parsed(identity), may=body.creates_bots)
    return _shown(call.deployment, [person])[0]


@router.delete("/people/<identity>", summary="Owners: end a person's access, sign-ins and tasks, on every platform")
def remove_person(identity: NameInPath) -> Identity:
    call = require_owner()
    return _shown(call.deployment, [people.remove(call.deployment, call.account, identities.parsed(identity))])[0]


def _shown(deployment: Deployment, found: Sequence[Person]) -> list[Identity]:
    accounts = deployment.store.accounts.named(filter(None, map(account_of, found)))
    names = {id_: each.name for id_, each in accounts.items()}
    owners = people.platform_owners(deployment) | {each.identity for each in accounts.values() if each.owner}
    return [
        Identity(
            identity=person.identity,
            name=names.get(account_of(person) or "", person.name),
            access=people.access(person),
            linked=list(person.linked),
            creates_bots=person.creates_bots,
            owner_on=sorted(each.partition(":")[0] for each in person.identities if each in owners),
        )
        for person in found
    ]
