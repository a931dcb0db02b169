"""A shared room's file stays in the bucket that it was sent to. A browser is led there, by way of the room's home.

Each deployment on the way signs a grant for the next, and that checks it against its own records when it is used.
"""

import secrets

import msgspec

from threadcrew.chat import membership, uploads
from threadcrew.chat.shared import guests, parties
from threadcrew.deployment import Deployment
from threadcrew.domain.accounts import Account
from threadcrew.domain.changes import SignGrant
from threadcrew.domain.denials import Denial
from threadcrew.domain.files import File
from threadcrew.domain.letters import Letter, Rejection, Send
from threadcrew.domain.peers import Peer
from threadcrew.domain.room_letters import Grant
from threadcrew.domain.rooms import Entry, Room, account_at, address
from threadcrew.domain.sharing import Party
from threadcrew.federation import signing
from threadcrew.files import links

GRANT_LASTS_S = 60

_CLOCK_SKEW_S = 30
_SUCCESSIONS_SENT = 3
"""An address has to be short. A peer has been told of the earlier keys, so only their number matters."""


def address_for(deployment: Deployment, by: Account, room_id: str, entry_id: int, file_id: str) -> str:
    """Where a member's browser goes next."""
    store = deployment.store
    room = membership.joined(store, room_id, by)
    entry = membership.shown(store, room, entry_id)
    file = next((each for each in entry.files if each.id == file_id), None)
    if not (file and file.home):
        return uploads.address(deployment, file)
    if not room.home:
        return _at_its_authors(deployment, room, entry, file)
    mirror = store.shared.mirror(room.home, room.origin)
    return _granted(deployment, mirror.home if mirror else None, Grant(room.origin, by.id, file.sha256, entry.id))


def address_behind(deployment: Deployment, token: str) -> str | None:
    """None unless the grant is authentic and fresh, and the room bears it out now."""
    try:
        signed = signing.read(token)
        claims, peer = signed.claims, deployment.store.peers.present(signed.claims.iss)
        age_s = deployment.clock() - claims.iat
        is_fresh = -_CLOCK_SKEW_S <= age_s <= GRANT_LASTS_S + _CLOCK_SKEW_S
        we = deployment.store.peers.identity() if deployment.settings.federation.name else None
        if not (peer and we and is_fresh and signed.is_for(we.name, we.first_key)):
            return None
        if signing.superseded_at(signed, signing.verify(signed, peer.keys, signing.GRANT)) is not None:
            return None
        grant = msgspec.json.decode(claims.body, type=Grant)
    except (Rejection, msgspec.MsgspecError):
        return None
    return _as_its_home(deployment, peer, grant) if grant.message else _as_a_mirror(deployment, peer, grant)


def sign(deployment: Deployment, call: SignGrant) -> str:
    """In the courier, which has the key. What it signs here is good for no letter."""
    identity, peer, now = deployment.store.peers.identity(), deployment.store.peers.get(call.to), deployment.clock()
    assert identity
    assert peer
    proofs = identity.successions[-_SUCCESSIONS_SENT:]
    brief = identity.but(successions=("",) * (len(identity.successions) - len(proofs)) + proofs)
    letter = Letter.of(Send(call.to, msgspec.convert(call.grant, Grant)), secrets.token_hex(8), now)
    return signing.sign(
        letter,
        brief,
        deployment.vault.signing_key(identity),
        peer.first_key,
        now,
        signing.GRANT,
    )


def _as_its_home(deployment: Deployment, peer: Peer, grant: Grant) -> str | None:
    store = deployment.store
    room = store.rooms.get(grant.room)
    guest = room.guests.get(address(grant.account, peer.name)) if room else None
    room, _ = guests.seated(store, peer, grant.room, {grant.account: guest.invitation} if guest else {})
    if room is None:
        return None
    entry = membership.shown(store, room, grant.message, to_a_guest=True)
    file = next((each for each in entry.files if each.sha256 == grant.sha256), None)
    if file and file.home:
        return _at_its_authors(deployment, room, entry, file)
    return uploads.address(deployment, file, links.TIME_TO_BEGIN_S)


def _as_a_mirror(deployment: Deployment, peer: Peer, grant: Grant) -> str | None:
    """Only what one of ours has sent to that peer's room."""
    shared = deployment.store.shared
    mirror = shared.mirror(peer.name, grant.room)
    sent = shared.said(grant.account, peer.name, grant.room, grant.client_id).files
    file = next((each for each in reversed(sent) if each.sha256 == grant.sha256), None)
    is_shared = mirror and parties.is_same(mirror.home, peer)
    return uploads.address(deployment, file if is_shared else None, links.TIME_TO_BEGIN_S)


def _at_its_authors(deployment: Deployment, room: Room, entry: Entry, file: File) -> str:
    party = deployment.store.shared.sharing(room.id).parties.get(file.home)
    return _granted(deployment, party, Grant(room.id, account_at(entry.author), file.sha256, 0, entry.client_id))


def _granted(deployment: Deployment, party: Party | None, grant: Grant) -> str:
    if not (party and party.url and parties.is_present(deployment.store, party)):
        raise Denial("missing", "no_such_file", "The deployment that has that file is no longer in this room.")
    reply = deployment.signals.call_courier(SignGrant(party.name, msgspec.to_builtins(grant)))
    return party.url + links.PATH + msgspec.json.decode(reply, type=str)
