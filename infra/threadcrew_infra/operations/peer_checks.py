"""What `doctor` checks of federation."""

from collections.abc import Iterator
from itertools import product

from cryptography.fernet import InvalidToken

from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.federation.calls import installation_of
from threadcrew.domain.federation.offers import Offer
from threadcrew.features.federation import peer_status
from threadcrew.features.federation.peer_status import PeerStatus
from threadcrew_infra.administration import Administration
from threadcrew_infra.findings import Finding, failed, ok, warning

STUCK_AFTER_S = 180

_FIXES = {
    "stale": "One of the two clocks is wrong by over five minutes.",
    "too_often": "Ask its owner, or the hub's, to raise requests_per_minute under federation.",
    "old_key": "It knows a later key than ours. Either our table was restored, or our key was stolen: see the runbook.",
}
_UNREACHABLE = "They go out when it is back. If it is gone for good, run {remove}."
_UNTRIED = "The sweeper or the platform worker is failing: see the runbook's SweeperSilent and Errors."


def examine(stack: Administration) -> Iterator[Finding]:
    if not stack.deployment.settings.federation.name:
        return
    identity, peers = stack.store.peers.identity(), peer_status.of_all(stack.store)
    try:
        if identity:
            stack.deployment.secret_store.signing_key(identity)
    except InvalidToken:
        yield failed("peer key", "the platform key has changed, so no message can be signed", "Restore its last value.")
    findings = [found for each in peers for found in _of_peer(stack, each)]
    yield from findings or [ok("peers", f"{sum(not each.peer.removed_by for each in peers)}, and no message is stuck")]
    yield from _unbound_hosts(stack, [each.peer.name for each in peers if not each.peer.removed_by])


def _unbound_hosts(stack: Administration, peers: list[str]) -> Iterator[Finding]:
    """Finds bots that a peer may call, on hosts that are not bound to that peer. Every such call would fail."""
    cards = stack.store.bots.cards()
    for host, peer in product(stack.store.hosts.all(), peers):
        bots = [card.name for card in cards if card.host == host.name and _may_call(peer, card)]
        if bots and (installation := installation_of(peer)) not in host.installations:
            detail = f"it may call {', '.join(bots)}, but the host {host.name} is not bound to it"
            bind = stack.command(f"hosts bind {host.name} {installation}")
            yield warning(f"peer {peer}", detail, f"Run {bind}, or give outside.peers a list without {peer}.")


def _may_call(peer: str, card: Card) -> bool:
    offer = Offer(card.name, card.text, card.outside.as_offered).for_peer(peer)
    return card.enabled and offer is not None and offer.outside.callable


def _of_peer(stack: Administration, status: PeerStatus) -> Iterator[Finding]:
    name, peer_message = status.peer.name, status.oldest
    check, remove = f"peer {name}", f"peers remove {name}"
    if status.state == "joining":
        yield warning(check, "it has not confirmed that we have joined", f"Run {stack.command('peers join …')} again.")
    if status.state == "key_mismatch":
        fix = f"If its owner confirms that they have started anew, run {stack.command(f'{remove} --forget')}."
        yield warning(check, "the hub has given its name to another key", fix)
    if peer_message and (age_s := stack.deployment.clock() - peer_message.created_at) > STUCK_AFTER_S:
        detail = f"{status.waiting} waiting, the oldest message ({peer_message.kind}) for {age_s // 60:,.0f} minutes"
        if peer_message.delay is None:
            yield failed(check, f"{detail}, untried", _UNTRIED)
        else:
            fix = _FIXES.get(peer_message.delay.cause) or _UNREACHABLE.format(remove=stack.command(remove))
            yield warning(check, f"{detail}. {peer_message.delay.words}", fix)
