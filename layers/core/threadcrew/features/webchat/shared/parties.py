"""The deployment at the other end of a shared room."""

from threadcrew.domain.bots.facts import flattened
from threadcrew.domain.federation.peers import Peer
from threadcrew.domain.federation.room_messages import FileReference
from threadcrew.domain.federation.shared_rooms import Party
from threadcrew.domain.files.file import File
from threadcrew.domain.messages.message import Attachment
from threadcrew.platforms.web import inbound
from threadcrew.store import Store


def of(peer: Peer, url: str = "") -> Party:
    return Party(peer.name, peer.first_key, url)


def is_same(party: Party | None, peer: Peer | None) -> bool:
    return bool(party and peer and (party.name, party.first_key) == (peer.name, peer.first_key))


def is_present(store: Store, party: Party | None) -> bool:
    return party is not None and store.peers.is_present(party.name, party.first_key)


def name(given: str) -> str:
    return flattened(given) or "?"


def is_of_a_peer(attachment: Attachment) -> bool:
    return attachment.id.startswith("@")


def file(reference: FileReference, peer: str, room: str, thread: str) -> File:
    """Describes a peer's file, under an id that no upload of ours can have, so it names no bytes but its own."""
    attachment = Attachment(f"@{peer}:{reference.sha256}:{reference.name}", reference.name, reference.media_type)
    known = File.of(attachment, inbound.address(room, thread).conversation)
    return known.replace(size=reference.size, sha256=reference.sha256, home=peer)
