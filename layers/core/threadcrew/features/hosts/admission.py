"""Authenticates hosts. A host pairs once, and for each connection trades a signed proof for a ticket."""

import hashlib
import hmac
import secrets
from functools import lru_cache

import jwt
import msgspec
from cryptography.hazmat.primitives.asymmetric import ec

from threadcrew.deployment import Deployment
from threadcrew.domain.hosts.host import Host, PublicKeys
from threadcrew.domain.record import Record
from threadcrew.domain.task.effects import HangUp
from threadcrew.features.hosts.registry import code_digest, update
from threadcrew.log import log
from threadcrew.store import Batch, DuplicateWrite
from threadcrew.wire import keys, proofs
from threadcrew.wire.messages import PROTOCOL, Pair, Paired, TicketRequest

_TICKET_LASTS_S = 300
_AUDIENCE = "threadcrew-socket"


class NotAdmitted(Exception):
    """A host is refused. The message is shown to the host's user."""

    def __init__(self, message: str, *, final: bool = True) -> None:
        super().__init__(message)
        self.final = final


def pair(deployment: Deployment, request: Pair) -> Paired:
    """Store a host's public keys. The same machine may repeat the call, in case it missed the reply."""
    keys.check_usable(request)
    code, offered = request.code.strip().lower(), PublicKeys(request.signing_key, request.sealing_key)

    def rule(host: Host, _: Batch) -> Host:
        is_good = hmac.compare_digest(host.code_digest, code_digest(code)) and deployment.clock() < host.code_expires_at
        if not is_good or host.keys not in (None, offered):
            raise NotAdmitted("The pairing code is wrong, used or expired. Get a new one: threadcrew hosts add NAME")
        return host if host.keys else host.replace(keys=offered, epoch=secrets.token_hex(8))

    _, host = update(deployment, code.rpartition("-")[0][:64], rule)
    log.info("host paired", host=host.name)
    return Paired(host.name)


def ticket(deployment: Deployment, request: TicketRequest) -> str:
    host, now = deployment.store.hosts.get(request.host), deployment.clock()
    proof = proofs.verified(request.proof, host.keys.signing, host.name) if host and host.keys else None
    if host is None or proof is None:
        raise NotAdmitted("This host is not paired with the deployment, or was removed from it. Pair it again.")
    if abs(request.protocol - PROTOCOL) > 1:
        behind = "host" if request.protocol < PROTOCOL else "deployment"
        raise NotAdmitted(f"The host has protocol {request.protocol}, the deployment {PROTOCOL}. Upgrade the {behind}.")
    proof_id, made_at = proof
    if not abs(made_at - now) <= proofs.LARGEST_SKEW_S:
        raise NotAdmitted("This machine's clock is more than five minutes off. Set it.", final=False)
    batch = deployment.store.batch(now)
    batch.claim(f"proof:{host.name}:{proof_id}")
    try:
        batch.commit()
    except DuplicateWrite:
        raise NotAdmitted("That proof has been used.", final=False) from None
    return _issue_ticket(deployment.secret_store.host_keys().tickets, host, now)


def connect(deployment: Deployment, shown: str, connection: str) -> None:
    """Accept a ticket for a new socket, which replaces the host's old one."""
    now = deployment.clock()
    claims = _verified_ticket(deployment.secret_store.host_keys().tickets, shown, now)
    if claims is None:
        raise NotAdmitted("The ticket is forged or has expired.")

    def rule(host: Host, batch: Batch) -> Host:
        if host.keys is None or host.epoch != claims.epoch:
            raise NotAdmitted("The ticket is revoked.")
        batch.claim(f"ticket:{claims.jti}")
        batch.put_connection(connection, host.name)
        # Reconnecting is no work, and does not keep a host awake.
        return (host if host.busy_at else host.needed(now)).replace(connection=connection, connected_at=now)

    try:
        before, _ = update(deployment, claims.sub, rule)
    except DuplicateWrite:
        raise NotAdmitted("The ticket has been used.") from None
    log.info("host connected", host=claims.sub)
    deployment.send([HangUp(before.connection)] if before.connection else [])


def disconnect(deployment: Deployment, connection: str) -> None:
    name = deployment.store.hosts.at_connection(connection)
    log.info("host disconnected", host=name)
    if name:
        update(
            deployment, name, lambda host, _: host.replace(connection=None) if host.connection == connection else host
        )


def connected_host(deployment: Deployment, name: str, connection: str) -> Host:
    """Return the host if this is its socket. Each message is checked, as API Gateway authorises only the opening."""
    host = deployment.store.hosts.get(name)
    if host is None or host.connection != connection:
        raise NotAdmitted("This socket does not belong to that host, or no longer does.")
    return host


class _TicketClaims(Record, frozen=True):
    """A ticket is a signed token that opens one socket within five minutes."""

    sub: str
    jti: str
    exp: int
    epoch: str
    installations: tuple[str, ...]


def _issue_ticket(secret: str, host: Host, now: float) -> str:
    claims = _TicketClaims(host.name, secrets.token_hex(16), int(now) + _TICKET_LASTS_S, host.epoch, host.installations)
    return jwt.encode(msgspec.to_builtins(claims) | {"aud": _AUDIENCE}, _ticket_key(secret), "ES256")


def _verified_ticket(secret: str, ticket: str, now: float) -> _TicketClaims | None:
    key = _ticket_key(secret).public_key()
    try:
        signed = jwt.decode(ticket, key, ["ES256"], {"verify_exp": False}, audience=_AUDIENCE)
    except jwt.InvalidTokenError:
        return None
    claims = msgspec.convert(signed, _TicketClaims)
    return claims if now < claims.exp else None


@lru_cache(maxsize=2)
def _ticket_key(secret: str) -> ec.EllipticCurvePrivateKey:
    """Derive the key, as CloudFormation can generate only random text. 248 bits stay below the curve's order."""
    number = int.from_bytes(hashlib.sha256(secret.encode()).digest()[:31])
    return ec.derive_private_key(number, ec.SECP256R1())
