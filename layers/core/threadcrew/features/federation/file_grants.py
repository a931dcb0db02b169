"""A file stays in its bucket until a peer asks for it with a grant, which names one file of a shared room or a call.

A room's home redirects a peer to the author's deployment.
Each deployment on the way signs a grant for the next, and that checks it against its own records when it is used.
"""

import secrets
from collections.abc import Callable
from functools import partial

import msgspec

from threadcrew.deployment import Deployment
from threadcrew.domain.federation import call_files, outgoing_calls, served_calls
from threadcrew.domain.federation.call_messages import Answered, CallGrant
from threadcrew.domain.federation.peer_messages import PeerMessage, Rejection, Send
from threadcrew.domain.federation.peers import Peer
from threadcrew.domain.federation.room_messages import FileGrant
from threadcrew.domain.federation.shared_rooms import Party
from threadcrew.domain.files.file import LINK_PATH, File
from threadcrew.domain.task.effects import SignGrant
from threadcrew.domain.task.task import task_id
from threadcrew.domain.webchat.rooms import Entry, Room, account_at, address
from threadcrew.features.federation import signatures, step_files
from threadcrew.features.webchat import membership, uploads
from threadcrew.features.webchat.shared import guests, parties
from threadcrew.files import links

GRANT_LASTS_S = 60

_CLOCK_SKEW_S = 30
_SUCCESSIONS_SENT = 3
"""Only the last key proofs are sent, to keep the URL short. A peer knows the earlier keys already."""


def first_stop(deployment: Deployment, account: str, room: Room, entry: Entry, file: File) -> str | None:
    """Where the platform worker asks for a peer's file on a member's behalf. None if that peer has left the room."""
    if room.home:
        mirror = deployment.store.shared.mirror(room.home, room.origin)
        party, grant = mirror.home if mirror else None, FileGrant(room.origin, account, file.sha256, entry.id)
    else:
        party, grant = _for_its_author(deployment, room, entry, file)
    return _granted(deployment, party, grant, partial(sign, deployment))


def address_behind(deployment: Deployment, token: str) -> str | None:
    """Returns the file's URL, if the grant is authentic and fresh and the room or the call still permits it."""
    try:
        signed = signatures.read(token)
        claims, peer = signed.claims, deployment.store.peers.present(signed.claims.iss)
        age_s = deployment.clock() - claims.iat
        is_fresh = -_CLOCK_SKEW_S <= age_s <= GRANT_LASTS_S + _CLOCK_SKEW_S
        we = deployment.store.peers.identity() if deployment.settings.federation.name else None
        if not (peer and we and is_fresh and signed.is_for(we.name, we.first_key)):
            return None
        if signatures.superseded_at(signed, signatures.verify(signed, peer.keys, signatures.GRANT)) is not None:
            return None
        grant = msgspec.json.decode(claims.body, type=FileGrant | CallGrant)
    except (Rejection, msgspec.MsgspecError):
        return None
    if isinstance(grant, CallGrant):
        is_granted = (_result_grants if grant.is_of_result else _call_grants)(deployment, peer, grant)
        file = deployment.store.files.get(grant.file) if is_granted else None
        return deployment.blobs.address(file.id, file.name, GRANT_LASTS_S) if file else None
    return _as_its_home(deployment, peer, grant) if grant.message else _as_a_mirror(deployment, peer, grant)


def sign(deployment: Deployment, call: SignGrant) -> str:
    """Signs a grant, which cannot pass for a peer message. Only the platform worker has the key."""
    identity, peer, now = deployment.store.peers.identity(), deployment.store.peers.get(call.to), deployment.clock()
    assert identity
    assert peer
    proofs = identity.successions[-_SUCCESSIONS_SENT:]
    brief = identity.replace(successions=("",) * (len(identity.successions) - len(proofs)) + proofs)
    grant = msgspec.convert(call.grant, CallGrant if call.grant.get("type") == CallGrant.kind() else FileGrant)
    peer_message = PeerMessage.of(Send(call.to, grant), secrets.token_hex(8), now)
    key = deployment.secret_store.signing_key(identity)
    return signatures.sign(peer_message, brief, key, peer.first_key, now, signatures.GRANT)


def _call_grants(deployment: Deployment, peer: Peer, grant: CallGrant) -> bool:
    store, limits = deployment.store, deployment.settings.limits
    task = store.tasks.get(task_of) if (task_of := outgoing_calls.task_of(grant.key)) else None
    if not (task and call_files.call_grants(task, peer, grant, deployment.clock(), limits)):
        return False
    eligible = step_files.eligible(store, task, store.tasks.request_of(task), peer.name)
    return any(file.id == grant.file for file in eligible)


def _result_grants(deployment: Deployment, peer: Peer, grant: CallGrant) -> bool:
    store, now = deployment.store, deployment.clock()
    task = store.tasks.get(task_id(served_calls.bare_message(peer.name, grant.key, now)))
    ending = store.peers.call_ending(task.id) if task else None
    files = ending.files if isinstance(ending, Answered) else ()
    return task is not None and call_files.result_grants(task, files, peer, grant, now)


def _as_its_home(deployment: Deployment, peer: Peer, grant: FileGrant) -> str | None:
    store = deployment.store
    room = store.rooms.get(grant.room)
    guest = room.guests.get(address(grant.account, peer.name)) if room else None
    room, _ = guests.seated(store, peer, grant.room, {grant.account: guest.invitation} if guest else {})
    if room is None:
        return None
    entry = membership.shown(store, room, grant.message, to_a_guest=True)
    file = next((each for each in entry.files if each.sha256 == grant.sha256), None)
    if file and file.home:
        party, onward = _for_its_author(deployment, room, entry, file)
        return _granted(deployment, party, onward, partial(_signed_by_the_platform_worker, deployment))
    return uploads.address(deployment, file, links.TIME_TO_BEGIN_S)


def _as_a_mirror(deployment: Deployment, peer: Peer, grant: FileGrant) -> str | None:
    """Returns a file's URL only if one of our people sent it to that peer's room."""
    shared = deployment.store.shared
    mirror = shared.mirror(peer.name, grant.room)
    sent = shared.said(grant.account, peer.name, grant.room, grant.client_id).files
    file = next((each for each in reversed(sent) if each.sha256 == grant.sha256), None)
    is_shared = mirror and parties.is_same(mirror.home, peer)
    return uploads.address(deployment, file if is_shared else None, links.TIME_TO_BEGIN_S)


def _for_its_author(deployment: Deployment, room: Room, entry: Entry, file: File) -> tuple[Party | None, FileGrant]:
    party = deployment.store.shared.sharing(room.id).parties.get(file.home)
    return party, FileGrant(room.id, account_at(entry.author), file.sha256, 0, entry.client_id)


def _granted(
    deployment: Deployment, party: Party | None, grant: FileGrant, signed: Callable[[SignGrant], str]
) -> str | None:
    if not (party and party.url and parties.is_present(deployment.store, party)):
        return None
    return party.url + LINK_PATH + signed(SignGrant(party.name, msgspec.to_builtins(grant)))


def _signed_by_the_platform_worker(deployment: Deployment, call: SignGrant) -> str:
    return msgspec.json.decode(deployment.signals.call_platform_worker(call), type=str)
