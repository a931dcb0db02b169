"""The `federation` section, and a bot's `outside`."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from threadcrew.domain.bots.catalog import Outside
from threadcrew.domain.federation import peers
from threadcrew.domain.federation.peer_messages import LARGEST_PEER_MESSAGE
from threadcrew.domain.messages.message import ROOM_ID
from threadcrew.domain.settings import Federation, PeerRules
from threadcrew.platforms import with_our_room_id
from threadcrew_infra.config.fields import LowerCase, Mistake, Section, matching
from threadcrew_infra.config.people import PersonId, Role

PeerName = Annotated[
    LowerCase, matching(peers.NAME, "a deployment's name is a letter a to z, and up to 23 of a to z, 0 to 9 and -")
]
Caller = Annotated[LowerCase, matching(rf"{peers.NAME}|\*", 'write a peer\'s name, such as acme, or "*" for all')]
_OfPeer = Annotated[
    str, AfterValidator(lambda text: "".join((text.partition("/")[0].lower(), *text.partition("/")[1:])))
]
RoomAtPeer = Annotated[
    _OfPeer,
    AfterValidator(with_our_room_id),
    matching(f"{peers.NAME}/{ROOM_ID}", "write a peer, a slash and an id, such as acme/C012AB3CD"),
]
AtPeer = Annotated[
    _OfPeer,
    matching(f"{peers.NAME}/[A-Za-z0-9_-]+", "write a peer, a slash and an id, such as acme/U012AB3CD"),
]


class OutsideSection(Section):
    discoverable: bool = False
    """Whether peers find the bot by searching."""
    callable: bool = False
    """Whether peers may call the bot."""
    peers: tuple[Caller, ...] | None = None
    """The peers that may call the bot, by default those in `people` and `rooms`. `"*"` allows every peer."""
    people: tuple[AtPeer, ...] | None = None
    """Only these people may call the bot, by default all of those peers'. Write one as `acme/U012AB3CD`."""
    rooms: tuple[RoomAtPeer, ...] | None = None
    """Only these rooms may call the bot, by default all of those peers'. Write one as `acme/C012AB3CD`."""

    @property
    def settings(self) -> Outside:
        return Outside(**dict(self))


class LimitsSection(Section):
    requests_per_minute: Annotated[int, Field(ge=1, le=6000)] | None = None
    """How many messages the peer may send in a minute. Further ones wait."""
    request_bytes: Annotated[int, Field(ge=50_000, le=LARGEST_PEER_MESSAGE)] | None = None
    """The size of the peer's largest message. A larger one comes back. Signing makes a text a third larger. Below the
    default, a shared room's mirror stops at the first message that does not fit."""
    monthly_dollars: Annotated[float, Field(ge=0, le=50_000_000)] | None = None
    """The dollars that the peer's calls may cost here in a month."""
    monthly_tokens: Annotated[int, Field(ge=0)] | None = None
    """The tokens of models without a price that the peer's calls may use here in a month."""

    def over(self, rules: PeerRules) -> PeerRules:
        return rules.replace(**{name: value for name, value in self if value is not None})


class PeerSection(LimitsSection):
    reaches: tuple[PeerName, ...] | None = None
    """On a hub, the only members that this peer can exchange messages with."""


class SearchersSection(Section):
    people: tuple[PersonId, ...] = ()
    """The people who may search."""
    roles: tuple[Role, ...] = ()
    """The roles that may search."""


class FederationSection(Section):
    name: PeerName
    """What peers call this deployment: a letter, and up to 23 of a–z, digits and `-`. Having peers fixes it."""
    hub: bool = False
    """Whether this deployment invites others and relays between them. That is fixed while it has peers."""
    search: SearchersSection = SearchersSection()
    """Who may search the directory of peers' bots besides the owners."""
    limits: LimitsSection = LimitsSection()
    """The limits for each peer."""
    peers: dict[PeerName, PeerSection] = {}
    """The limits that differ for one peer, by its name."""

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
