"""What an owner does about peers."""

import re
import secrets
from functools import partial

import msgspec
from jwt.utils import base64url_decode, base64url_encode

from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit
from threadcrew.domain.denials import Denial
from threadcrew.domain.federation import peers
from threadcrew.domain.federation.peer_messages import Hello, Join, PeerMessage, Send
from threadcrew.domain.federation.peers import Identity, Peer, PeerKey, fingerprint, subject_of
from threadcrew.domain.people.accounts import OWNER
from threadcrew.domain.people.codes import INVITATION_LASTS_S
from threadcrew.domain.record import Record
from threadcrew.domain.task.effects import FlushPeerOutbox
from threadcrew.features.federation import addresses, hub, introductions, signatures, transport
from threadcrew.store import Batch
from threadcrew.tasks import revocation
from threadcrew.tasks.commands import links
from threadcrew.tasks.commits import commit, commit_and_send
from threadcrew.tasks.transaction import Transaction


class Invitation(Record, frozen=True, array_like=True):
    hub: peers.Name
    url: str
    first_key: peers.PublicKey
    name: peers.Name
    code: str

    @property
    def text(self) -> str:
        return base64url_encode(msgspec.json.encode(self)).decode()

    @classmethod
    def read(cls, text: str) -> "Invitation":
        try:
            return msgspec.json.decode(base64url_decode("".join(text.split())), type=cls)
        except (msgspec.MsgspecError, ValueError, RecursionError):
            raise Denial("invalid", "bad_invitation", "That is not a whole invitation.") from None


def invite(deployment: Deployment, name: str, our_url: str | None = None) -> Invitation:
    federation = deployment.settings.federation
    if not federation.hub:
        raise Denial("conflict", "not_a_hub", "Only a hub invites. Set federation.hub to true, and apply that.")
    if not re.fullmatch(peers.NAME, name):
        rule = "A deployment's name is a letter a to z, and up to 23 of a to z, 0 to 9 and -."
        raise Denial("invalid", "bad_name", rule)
    if name == federation.name:
        raise Denial("conflict", "name_taken", f"{name} is this deployment's own name.")
    url, identity = _address(deployment, our_url), _identity(deployment)

    def work(transaction: Transaction) -> str:
        transaction.note(subject_of(name), Audit("peer_invited", OWNER.id))
        if our_url:
            _keep_tunnel(transaction, our_url)
        return links.issue(transaction, INVITATION_LASTS_S, peer=name)

    return Invitation(identity.name, url, identity.first_key, name, commit(deployment, work)[0])


def join(deployment: Deployment, post: transport.HttpPost, invitation: Invitation, our_url: str | None = None) -> None:
    """Joins a hub, idempotently. The hub is stored first, or we would refuse its first messages."""
    _check_can_join(deployment, invitation)
    url, identity, now = _address(deployment, our_url), _identity(deployment), deployment.clock()
    before = deployment.store.peers.get(invitation.hub)
    commit(deployment, partial(_take_as_hub, invitation))
    request = Send(invitation.hub, Join(invitation.code, identity.first_key, url))
    message, key = PeerMessage.of(request, secrets.token_hex(16), now), deployment.secret_store.signing_key(identity)
    signed = signatures.sign(message, identity, key, invitation.first_key, now)
    objection = transport.hand_over(post, invitation.url, signed)
    if objection and objection.may_pass:
        raise Denial("conflict", objection.cause, f"{invitation.hub} was not reached. {objection.words} Try again.")
    if objection:
        if not (identity.hub and before and before.joined_at):
            remove(deployment, invitation.hub, forget=not (before and before.removed_by))
        raise Denial("conflict", objection.cause, f"{invitation.hub} has not let us join. {objection.words}")
    commit(deployment, partial(_confirm_join, invitation, our_url or ""))


def rotate(deployment: Deployment) -> str:
    """Returns the new key's fingerprint. Each peer refuses the old one as soon as it has seen the new."""

    def work(transaction: Transaction) -> str:
        if (identity := transaction.store.peers.identity()) is None:
            raise Denial("conflict", "no_key", "This deployment has no key yet. It gets one when it invites or joins.")
        if len(identity.successions) >= peers.MOST_ROTATIONS:
            raise Denial("conflict", "too_many_keys", f"A deployment can change its key {peers.MOST_ROTATIONS} times.")
        private, public = signatures.new_key()
        key, old = PeerKey(public, transaction.now), deployment.secret_store.signing_key(identity)
        successions = (*identity.successions, signatures.succession(key, old))
        rotated = identity.replace(
            keys=(*identity.keys, key), sealed_key=transaction.encrypt(private, "signing key"), successions=successions
        )
        transaction.also(lambda batch: batch.put_identity(rotated))
        transaction.note(subject_of(identity.name), Audit("key_rotated", OWNER.id, reason=fingerprint(public)))
        for peer in transaction.store.peers.all():
            if not peer.removed_by:
                transaction.send(Send(peer.name, Hello()))
        return fingerprint(public)

    return commit_and_send(deployment, work)


def remove(deployment: Deployment, name: str, *, forget: bool = False) -> None:
    """Removes a peer. `forget` also frees its name, which our hub may then introduce again."""

    def work(transaction: Transaction) -> None:
        identity, known = transaction.store.peers.identity(), transaction.store.peers.get(name)
        if identity is None or known is None:
            raise Denial("missing", "no_such_peer", f"There is no peer named {name}.")
        if not forget:
            removed = known.replace(removed_by="owner", removed_at=transaction.now)
            transaction.also(partial(Batch.put_peer, peer=removed))
        elif successor := introductions.named_by_hub(identity, name, transaction.now):
            transaction.also(partial(Batch.put_peer, peer=successor.replace(version=known.version)))
        else:
            transaction.also(partial(Batch.delete_peer, peer=known))
        transaction.note(known.subject, Audit("peer_forgotten" if forget else "peer_removed", OWNER.id))
        revocation.part_from(transaction, [] if known.removed_by else [name])
        # Return its waiting messages now, so that none reaches the name's next holder.
        transaction.signal(FlushPeerOutbox(name))
        if name == identity.hub:
            transaction.also(lambda batch: batch.put_identity(identity.replace(hub="", members=(), serial=0)))
            introductions.withdraw_all(transaction)
        elif known.url and not known.removed_by:
            hub.introduce(transaction, identity, hub.members_but(transaction, name))

    commit_and_send(deployment, work)


def _identity(deployment: Deployment) -> Identity:
    """Returns our identity, made on first use. It follows a rename, which `apply` allows only without peers."""

    def work(transaction: Transaction) -> Identity:
        known, name = transaction.store.peers.identity(), transaction.settings.federation.name
        if known is None:
            private, public = signatures.new_key()
            identity = Identity(name, (PeerKey(public),), transaction.encrypt(private, "signing key"))
        else:
            identity = known.replace(name=name)
        if identity != known:
            transaction.also(lambda batch: batch.put_identity(identity))
        return identity

    return commit(deployment, work)[0]


def _address(deployment: Deployment, given: str | None) -> str:
    if not addresses.is_fit(url := given or deployment.settings.url, deployment.settings.url):
        raise Denial("invalid", "bad_address", addresses.RULE)
    return url


def _check_can_join(deployment: Deployment, invitation: Invitation) -> None:
    settings, store = deployment.settings, deployment.store
    identity, known = store.peers.identity(), store.peers.get(invitation.hub)
    if settings.federation.hub:
        raise Denial("conflict", "is_a_hub", "A hub joins no other hub.")
    if invitation.hub == invitation.name or not addresses.is_fit(invitation.url, settings.url):
        raise Denial("invalid", "bad_invitation", f"That invitation names no hub that we can join. {addresses.RULE}")
    if settings.federation.name != invitation.name:
        advice = f"Set federation.name to {invitation.name}, and apply that."
        raise Denial("conflict", "other_name", f"The invitation is for a deployment named {invitation.name}. {advice}")
    if identity and identity.hub not in ("", invitation.hub):
        raise Denial("conflict", "has_a_hub", f"This deployment has joined {identity.hub}. Remove that peer first.")
    if known and known.first_key != invitation.first_key:
        raise Denial("conflict", "key_mismatch", f"We know {known.name} by another key. Forget that peer first.")


def _take_as_hub(invitation: Invitation, transaction: Transaction) -> None:
    """Stores a new hub. Our present hub keeps its address until it has accepted the invitation at the new one."""
    identity = transaction.store.peers.identity()
    assert identity
    if identity.hub != invitation.hub:
        known = transaction.store.peers.get(invitation.hub) or Peer(invitation.hub, (PeerKey(invitation.first_key),))
        transaction.also(lambda batch: batch.put_peer(known.replace(url=invitation.url, joined_at=0, removed_by=None)))
        transaction.also(lambda batch: batch.put_identity(identity.replace(hub=invitation.hub, serial=0)))


def _confirm_join(invitation: Invitation, tunnel: str, transaction: Transaction) -> None:
    if peer := transaction.store.peers.present(invitation.hub):
        transaction.also(lambda batch: batch.put_peer(peer.replace(url=invitation.url, joined_at=transaction.now)))
        transaction.note(peer.subject, Audit("hub_joined", OWNER.id, reason=fingerprint(peer.first_key)))
        _keep_tunnel(transaction, tunnel)


def _keep_tunnel(transaction: Transaction, tunnel: str) -> None:
    identity = transaction.store.peers.identity()
    if identity and identity.tunnel != tunnel:
        transaction.also(lambda batch: batch.put_identity(identity.replace(tunnel=tunnel)))
