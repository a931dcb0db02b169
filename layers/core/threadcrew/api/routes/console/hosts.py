"""Hosts. They are few, so their list needs no pages."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import an_owners
from threadcrew.api.fields import Time
from threadcrew.api.routes.console.build_fields import Abilities
from threadcrew.console import hosts

router = APIGatewayHttpRouter()


class Host(BaseModel):
    name: str
    state: hosts.Presence
    connected_at: Time | None
    wakes: bool = Field(description="Whether it is woken when there is work.")
    steps: int = Field(description="In its mailbox.")
    bots: list[str] = Field(description="Those that it has announced.")
    lacking: list[str] = Field(description="Those that are configured to run there, and that it has not announced.")
    builds: Abilities | None = Field(description="Null unless it has announced that it builds.")
    may_build: bool = Field(description="Whether the configuration names it in `builds.hosts`.")
    installations: list[str]
    unbound: list[str]


class Hosts(BaseModel):
    hosts: list[Host]


@router.get("/hosts", summary="Owners: the hosts and their state")
def list_hosts() -> Hosts:
    call = an_owners()
    cards, now, builders = call.store.bots.cards(), call.deployment.clock(), call.store.settings().builds.hosts
    return Hosts(
        hosts=[
            Host(
                name=host.name,
                state=hosts.presence(host, now),
                connected_at=host.connected_at or None,
                wakes=host.wake is not None,
                steps=len(call.store.hosts.mailbox(host.name)),
                bots=list(host.bots),
                lacking=[card.name for card in cards if card.host == host.name and card.name not in host.bots],
                builds=Abilities.of(host.builds) if host.builds else None,
                may_build=host.name in builders,
                installations=list(host.installations),
                unbound=list(host.unbound),
            )
            for host in call.store.hosts.all()
        ]
    )
