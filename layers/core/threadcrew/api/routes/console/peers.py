"""The route that lists peers. There are few, so it is not paged."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import Call, require_owner
from threadcrew.api.fields import Time
from threadcrew.domain.federation.peers import fingerprint
from threadcrew.domain.usage import month_of
from threadcrew.features.federation import directory, peer_status

router = APIGatewayHttpRouter()


class Peer(BaseModel):
    name: str
    fingerprint: str = Field(description="The fingerprint of the peer's first key, to which its name is bound.")
    state: peer_status.State
    joined_at: Time
    waiting: int = Field(description=f"Peer messages in our outbox, counted up to {peer_status.MOST_COUNTED}.")
    delay: str | None = Field(description="Why the oldest message is undelivered. The peer may have written this text.")
    tokens: int | None = Field(description="The tokens that its calls to our bots used this month. Null if unknown.")
    dollars: float | None


class Peers(BaseModel):
    name: str | None = Field(description="This deployment's name. Null without federation.")
    fingerprint: str | None = Field(description="Null until we have invited or joined.")
    hub: bool
    peers: list[Peer]
    unlisted: list[str] = Field(description="Bots of ours that are offered, and do not fit on our page.")


@router.get("/peers", summary="Owners: the peers and their state")
def list_peers() -> Peers:
    call = require_owner()
    federation, identity = call.store.settings().federation, call.store.peers.identity()
    return Peers(
        name=federation.name or None,
        fingerprint=fingerprint(identity.first_key) if identity else None,
        hub=federation.hub,
        peers=[_peer(call, each) for each in peer_status.of_all(call.store)],
        unlisted=directory.offered(call.store.bots.cards())[1],
    )


def _peer(call: Call, known: peer_status.PeerStatus) -> Peer:
    peer, state, waiting, oldest = known
    spend = call.store.usage.of_peer(peer.name, month_of(call.deployment.clock()))
    return Peer(
        name=peer.name,
        fingerprint=fingerprint(peer.first_key),
        state=state,
        joined_at=peer.joined_at,
        waiting=waiting,
        delay=oldest.delay.words if oldest and oldest.delay else None,
        tokens=spend.known_tokens if spend.calls else 0,
        dollars=spend.known_dollars if spend.calls else 0,
    )
