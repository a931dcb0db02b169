"""Authenticates hosts. A host pairs once, and for each connection trades a signed proof for a ticket."""

import hmac
import secrets

from threadcrew.deployment import Deployment
from threadcrew.domain.hosts.host import Host, PublicKeys
from threadcrew.domain.task.effects import HangUp
from threadcrew.features.hosts import tickets
from threadcrew.features.hosts.records import update
from threadcrew.features.hosts.registry import code_digest
from threadcrew.log import log
from threadcrew.store import Batch, DuplicateWrite
from threadcrew.wire import keys, proofs
from threadcrew.wire.messages import PROTOCOL, Pair, Paired, TicketRequest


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
    return tickets.issue(deployment.secret_store.host_keys().tickets, host, now)


def connect(deployment: Deployment, shown: str, connection: str) -> None:
    """Accept a ticket for a new socket, which replaces the host's old one."""
    now = deployment.clock()
    claims = tickets.verified(deployment.secret_store.host_keys().tickets, shown, now)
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
