from typing import Annotated, Self

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import an_owners
from threadcrew.api.fields import Done, Given, Limit, NameInPath, Next, NumberInPath, OneLine, Time
from threadcrew.api.routes.console.fields import Cursor
from threadcrew.console import installations
from threadcrew.domain.bots import facts as records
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

    @classmethod
    def of(cls, fact: records.Fact) -> Self:
        return cls(number=fact.number, text=fact.text, authors_name=fact.authors_name)


class Facts(BaseModel):
    facts: list[Fact]
    most: int = Field(description="That an installation can have.")


class NewFact(Given):
    text: Annotated[str, Field(max_length=MAX_FACT_CHARS), OneLine]


@router.get("/installations", summary="Owners: the workspaces, servers and chats that are linked, or were")
def list_installations(cursor: Cursor = None, limit: Limit = 100) -> Installations:
    deployment = an_owners().deployment
    deployment.refresh()  # an owner looks right after a change to the configuration
    page = installations.listed(deployment, cursor, limit)
    shown = [
        Installation(
            id=each.key,
            platform=each.platform,
            name=each.name,
            state=installations.standing(deployment, each),
            since=each.ended_at or each.linked_at,
            owners=installations.owners(deployment, each),
        )
        for each in page.items
    ]
    return Installations(installations=shown, next=page.next)


@router.delete("/installations/<installation>", summary="Owners: unlink an installation, and end its tasks")
def unlink(installation: NameInPath) -> Done:
    call = an_owners()
    installations.unlink(call.deployment, call.account, installation)
    return Done()


@router.get("/installations/<installation>/facts", summary="Owners: what its bots know. The web chat is `web:home`")
def list_facts(installation: NameInPath) -> Facts:
    call = an_owners()
    known = call.store.facts.of(installations.live(call.deployment, installation).key)
    return Facts(facts=list(map(Fact.of, known)), most=MAX_FACTS)


@router.post("/installations/<installation>/facts", summary="Owners: have all its bots know something")
def remember(installation: NameInPath, body: NewFact) -> Fact:
    call = an_owners()
    key = installations.live(call.deployment, installation).key
    return Fact.of(commit(call.deployment, lambda at: facts.keep(at, key, body.text, call.account.author))[0])


@router.delete("/installations/<installation>/facts/<number>", summary="Owners: delete a fact")
def forget(installation: NameInPath, number: NumberInPath) -> Done:
    call = an_owners()
    key = installations.live(call.deployment, installation).key
    commit(call.deployment, lambda at: facts.drop(at, key, number, call.account.author))
    return Done()
