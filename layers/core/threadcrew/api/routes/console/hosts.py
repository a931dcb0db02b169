"""The route that lists hosts. There are few, so it is not paged."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import require_owner
from threadcrew.api.fields import Time, from_record
from threadcrew.api.routes.console.build_fields import Abilities
from threadcrew.console import hosts

router = APIGatewayHttpRouter()


class Host(BaseModel):
    name: str
    state: hosts.Presence
    connected_at: Time | None
    wakes: bool = Field(description="Whether it is woken when there is work.")
    steps: int = Field(description="The number of steps in the host's mailbox.")
    bots: list[str] = Field(description="The bots that the host has announced.")
    lacking: list[str] = Field(description="The bots that are configured for the host, but that it has not announced.")
    builds: Abilities | None = Field(description="Null unless it has announced that it builds.")
    may_build: bool = Field(description="Whether the configuration names it in `builds.hosts`.")
    installations: list[str]
    unbound: list[str]


class Hosts(BaseModel):
    hosts: list[Host]


@router.get("/hosts", summary="Owners: the hosts and their state")
def list_hosts() -> Hosts:
    call = require_owner()
    cards, now, builders = call.store.bots.cards(), call.deployment.clock(), call.store.settings().builds.hosts
    shown = [
        from_record(
            Host,
            host,
            state=hosts.presence(host, now),
            connected_at=host.connected_at or None,
            wakes=host.wake is not None,
            steps=len(call.store.hosts.mailbox(host.name)),
            bots=list(host.bots),
            lacking=[card.name for card in cards if card.host == host.name and card.name not in host.bots],
            builds=Abilities.of(host.builds) if host.builds else None,
            may_build=host.name in builders,
        )
        for host in call.store.hosts.all()
    ]
    return Hosts(hosts=shown)
