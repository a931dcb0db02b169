"""The `federation` section, and a bot's `outside`."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from threadcrew.domain.bots.catalog import Outside
from threadcrew.domain.federation import peers
from threadcrew.domain.federation.peer_messages import LARGEST_PEER_MESSAGE
from threadcrew.domain.settings import Federation, PeerRules
from threadcrew_infra.config.fields import Mistake, Section, check
from threadcrew_infra.config.people import PersonId, Role

PeerName = Annotated[
    str,
    AfterValidator(str.lower),
    check(
        re.compile(peers.NAME).fullmatch, "a deployment's name is a letter a to z, and up to 23 of a to z, 0 to 9 and -"
    ),
]
Caller = Annotated[
    str,
    AfterValidator(str.lower),
    check(re.compile(rf"{peers.NAME}|\*").fullmatch, 'write a peer\'s name, such as acme, or "*" for all'),
]
AtPeer = Annotated[
    str,
    AfterValidator(lambda text: "".join((text.partition("/")[0].lower(), *text.partition("/")[1:]))),
    check(
        re.compile(f"{peers.NAME}/[A-Za-z0-9_-]+").fullmatch, "write a peer, a slash and an id, such as acme/U012AB3CD"
    ),
]


class OutsideSection(Section):
    discoverable: bool = False
    callable: bool = False
    peers: tuple[Caller, ...] | None = None
    people: tuple[AtPeer, ...] | None = None
    rooms: tuple[AtPeer, ...] | None = None

    @property
    def settings(self) -> Outside:
        return Outside(**dict(self))


class LimitsSection(Section):
    requests_per_minute: Annotated[int, Field(ge=1, le=6000)] | None = None
    request_bytes: Annotated[int, Field(ge=50_000, le=LARGEST_PEER_MESSAGE)] | None = None
    monthly_dollars: Annotated[float, Field(ge=0, le=50_000_000)] | None = None
    monthly_tokens: Annotated[int, Field(ge=0)] | None = None

    def over(self, rules: PeerRules) -> PeerRules:
        return rules.replace(**{name: value for name, value in self if value is not None})


class PeerSection(LimitsSection):
    reaches: tuple[PeerName, ...] | None = None


class SearchersSection(Section):
    people: tuple[PersonId, ...] = ()
    roles: tuple[Role, ...] = ()


class FederationSection(Section):
    name: PeerName
    hub: bool = False
    search: SearchersSection = SearchersSection()
    limits: LimitsSection = LimitsSection()
    peers: dict[PeerName, PeerSection] = {}

    @property
    def settings(self) -> Federation:
        rules = self.limits.over(PeerRules())
        by_peer = {name: peer.over(rules) for name, peer in self.peers.items()}
        return Federation(self.name, self.hub, self.search.people, self.search.roles, rules, by_peer)

    @model_validator(mode="after")
    def _only_a_hub_has_routes(self) -> Self:
        for name, peer in self.peers.items():
            if peer.reaches is not None and not self.hub:
                raise Mistake("only a hub has routes. Remove this key", "peers", name, "reaches")
        return self
