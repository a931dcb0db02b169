from typing import Annotated

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import require_owner
from threadcrew.api.fields import Done, Limit, NameInPath, Next, NumberInPath, OneLine, RequestBody, Time, from_record
from threadcrew.api.routes.console.fields import Cursor
from threadcrew.console import installations
from threadcrew.domain.bots.facts import MAX_FACT_CHARS, MAX_FACTS
from threadcrew.tasks.commands import facts
from threadcrew.tasks.commits import commit

router = APIGatewayHttpRouter()


class Installation(BaseModel):
    id: str = Field(description='As "platform:id".')
    platform: str
    name: str
    state: installations.InstallationState = Field(description="How it is linked, or how it ended.")
    since: Time
    owners: list[str]


class Installations(BaseModel):
    installations: list[Installation]
    next: Next


class Fact(BaseModel):
    number: int
    text: str
    authors_name: str


class Facts(BaseModel):
    facts: list[Fact]
    most: int = Field(description="The most facts that an installation can have.")


class NewFact(RequestBody):
    text: Annotated[str, Field(max_length=MAX_FACT_CHARS), OneLine]


@router.get("/installations", summary="Owners: the workspaces, servers and chats that are linked, or were")
def list_installations(cursor: Cursor = None, limit: Limit = 100) -> Installations:
    deployment = require_owner().deployment
    deployment.refresh()  # an owner looks right after a change to the configuration
    page = installations.listed(deployment, cursor, limit)
    shown = [
        Installation(
            id=each.key,
            platform=each.platform,
            name=each.name,
            state=installations.state_of(deployment, each),
            since=each.ended_at or each.linked_at,
            owners=installations.owners(deployment, each),
        )
        for each in page.items
    ]
    return Installations(installations=shown, next=page.next)


@router.delete("/installations/<installation>", summary="Owners: unlink an installation, and end its tasks")
def unlink(installation: NameInPath) -> Done:
    call = require_owner()
    installations.unlink(call.deployment, call.account, installation)
    return Done()


@router.get("/installations/<installation>/facts", summary="Owners: what its bots know. The web chat is `web:home`")
def list_facts(installation: NameInPath) -> Facts:
    call = require_owner()
    known = call.store.facts.of(installations.live(call.deployment, installation).key)
    return Facts(facts=[from_record(Fact, each) for each in known], most=MAX_FACTS)


@router.post("/installations/<installation>/facts", summary="Owners: have all its bots know something")
def remember(installation: NameInPath, body: NewFact) -> Fact:
    call = require_owner()
    key = installations.live(call.deployment, installation).key
    fact, _ = commit(call.deployment, lambda transaction: facts.keep(transaction, key, body.text, call.account.author))
    return from_record(Fact, fact)


@router.delete("/installations/<installation>/facts/<number>", summary="Owners: delete a fact")
def forget(installation: NameInPath, number: NumberInPath) -> Done:
    call = require_owner()
    key = installations.live(call.deployment, installation).key
    commit(call.deployment, lambda transaction: facts.drop(transaction, key, number, call.account.author))
    return Done()
