"""The directory is copied, never queried. A member sends its page to the hub, and the hub each page to each member.

A page's record says what each peer was last sent of it, so whatever has changed, the next comparison makes up for it.
Offers are a lease: those that their home has not withdrawn, and does not renew, lapse in every copy.
"""

import hashlib
import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Annotated, Self

import msgspec
from msgspec import Meta

from threadcrew.deployment import Deployment
from threadcrew.domain.bots.catalog import Card, Outside
from threadcrew.domain.bots.facts import flattened
from threadcrew.domain.federation import peers
from threadcrew.domain.federation.offers import LARGEST_PAGE, LONGEST_TEXT, MOST_OFFERS, Offer, Page, SentPage
from threadcrew.domain.federation.peer_messages import Body, Rejection, Send
from threadcrew.domain.federation.peers import MOST_PEERS, Identity, Name, Peer
from threadcrew.domain.messages import routing
from threadcrew.domain.record import Record
from threadcrew.domain.settings import Federation
from threadcrew.features.federation.arrivals import Arrival, Kind, Undelivered
from threadcrew.log import log
from threadcrew.tasks.commits import commit, commit_and_send
from threadcrew.tasks.transaction import Transaction

_MOST_HOMES = 4 * MOST_PEERS
"""A page outlasts its home for a while, so that no late message brings it back."""
_MOST_RULES = 1_000
_AGAIN_AFTER_S = 3600
_QUIET_S = 10
"""A page that changes faster is passed on by the sweeper, so one member cannot make the hub flood the others."""
_TICK_S = 0.001
_LAPSING_EVERY_S = 3600
"""How often a member reads all pages, to empty those that have lapsed. A hub reads them every minute anyway."""

_AtPeer = Annotated[str, Meta(pattern=rf"\A{peers.NAME}/\S{{1,200}}\Z")]


class Entry(Record, frozen=True):
    """An offer on the wire."""

    bot: Annotated[str, Meta(max_length=40)]
    text: Annotated[str, Meta(max_length=LONGEST_TEXT)] = ""
    discoverable: bool = False
    callable: bool = False
    peers: Annotated[tuple[Name, ...], Meta(max_length=_MOST_RULES)] | None = None
    people: Annotated[tuple[_AtPeer, ...], Meta(max_length=_MOST_RULES)] | None = None
    rooms: Annotated[tuple[_AtPeer, ...], Meta(max_length=_MOST_RULES)] | None = None

    @classmethod
    def of(cls, offer: Offer) -> Self:
        rules = offer.outside
        return cls(offer.bot, offer.text, rules.discoverable, rules.callable, rules.peers, rules.people, rules.rooms)

    @property
    def offer(self) -> Offer:
        rules = Outside(self.discoverable, self.callable, self.peers, self.people, self.rooms)
        return Offer(self.bot, flattened(self.text), rules)


class Listing(Body, frozen=True, tag="directory.page"):
    """All of one home's page. It replaces any that was written earlier."""

    home: Name
    at: Annotated[float, Meta(gt=0, le=1e11)]
    offers: Annotated[tuple[Entry, ...], Meta(max_length=MOST_OFFERS)]
    until: Annotated[float, Meta(ge=0, le=1e11)] = 0


def publish(deployment: Deployment) -> None:
    """Sends whatever differs from what was last sent. With federation turned off, that withdraws every offer.

    A failure is only logged, since the sweeper tries again.
    """
    try:
        if identity := deployment.store.peers.identity():
            _publish(deployment, identity)
    except Exception:
        log.exception("directory not published")


def offered(cards: Iterable[Card]) -> tuple[tuple[Offer, ...], list[str]]:
    """Returns our own offers, and the names of the bots that do not fit on a page."""
    kept: list[Offer] = []
    left_out, bytes_left = [], LARGEST_PAGE
    for card in cards:
        if card.enabled and (card.outside.discoverable or card.outside.callable):
            offer = Offer(card.name, flattened(card.text)[:LONGEST_TEXT], card.outside.as_offered)
            if len(kept) < MOST_OFFERS and (size := _size(Entry.of(offer))) <= bytes_left and _is_readable(offer):
                kept.append(offer)
                bytes_left -= size
            else:
                left_out.append(card.name)
    return tuple(kept), left_out


def _publish(deployment: Deployment, identity: Identity) -> None:
    commit_and_send(deployment, partial(_publish_ours, identity))
    store, now = deployment.store, deployment.clock()
    if not identity.hub:
        known, federation = store.peers.all(), store.settings().federation
        for page in store.directory.pages() if known else ():
            if page.home != identity.name and _forwarded(page, known, federation, now) != (page, []):
                commit_and_send(deployment, partial(_forward_stored, page.home))
    elif now % _LAPSING_EVERY_S < 60:
        for page in store.directory.pages():
            if page.as_of(now) != page:
                commit(deployment, partial(_expire, page.home))


def _expire(home: str, transaction: Transaction) -> None:
    stored = transaction.store.directory.page(home)
    _write(transaction, stored, stored.as_of(transaction.now))


def _publish_ours(identity: Identity, transaction: Transaction) -> None:
    store = transaction.store
    stored = store.directory.page(identity.name)
    is_on = store.settings().federation.name  # read afresh and after the page, or a withdrawal could be undone
    offers = offered(store.bots.cards())[0] if is_on else ()
    page = stored.renewed(offers, transaction.now)
    if identity.hub:
        hub = store.peers.present(identity.hub)
        views = [(hub, page.offers)] if hub and hub.joined_at else []
    else:
        views = [(peer, page.for_peer(peer.name)) for peer in store.peers.all() if _is_member(peer)]
    _write(transaction, stored, *_sends_for(page, views, transaction.now))


def _forward_stored(home: str, transaction: Transaction) -> None:
    stored = transaction.store.directory.page(home)
    _forward(transaction, stored, stored)


def _forward(transaction: Transaction, stored: Page, page: Page) -> None:
    """Forwards a page. Routes are read afresh, or it could go to a peer that has just lost its route."""
    store = transaction.store
    _write(transaction, stored, *_forwarded(page, store.peers.all(), store.settings().federation, transaction.now))


def _forwarded(page: Page, known: Sequence[Peer], federation: Federation, now: float) -> tuple[Page, list[Send]]:
    members, page = list(filter(_is_member, known)), page.as_of(now)
    if not any((peer.name, peer.first_key) == (page.home, page.source) for peer in members):
        page = page.replace(offers=())
    reached = {peer.name for peer in members if federation.name and federation.has_route(page.home, peer.name)}
    return _sends_for(page, [(peer, page.for_peer(peer.name) if peer.name in reached else ()) for peer in members], now)


def _sends_for(page: Page, views: Iterable[tuple[Peer, tuple[Offer, ...]]], now: float) -> tuple[Page, list[Send]]:
    """Sends each peer its view of a page if that changed, or the peer rejoined. A first view is never empty."""
    told, sends = dict(page.told), []
    for peer, offers in views:
        last, until = told.get(peer.name), page.until if offers else 0
        digest = hashlib.sha256(msgspec.json.encode((peer.joined_at, offers, float(until)))).hexdigest()[:16]
        if last.is_outdated(digest, now) if last else offers:
            told[peer.name] = SentPage(digest, max(now, last.at + _TICK_S) if last else now)
            sends.append(Send(peer.name, Listing(page.home, told[peer.name].at, tuple(map(Entry.of, offers)), until)))
    return page.replace(told=told), sends


def _write(transaction: Transaction, stored: Page, page: Page, sends: Iterable[Send] = ()) -> None:
    if page != stored:
        transaction.also(lambda batch: batch.put_page(page))
    for send in sends:
        transaction.send(send)


def _is_member(peer: Peer) -> bool:
    return bool(peer.url) and not peer.removed_by


def _size(entry: Entry) -> int:
    return len(msgspec.json.encode(entry))


def _is_readable(offer: Offer) -> bool:
    """Whether an offer is within the protocol's limits. One that is not would have the whole page refused."""
    try:
        msgspec.json.decode(msgspec.json.encode(Entry.of(offer)), type=Entry)
    except msgspec.ValidationError:
        return False
    return _is_a_name(offer.bot)


def _is_a_name(bot: str) -> bool:
    return bot == bot.lower() and bool(re.fullmatch(routing.NAME, bot))


def _receive(arrival: Arrival, listing: Listing) -> None:
    transaction, sender, is_hub = arrival.transaction, arrival.sender, not arrival.identity.hub
    is_its_own = _is_member(sender) and listing.home == sender.name
    if listing.home == arrival.identity.name or not (is_its_own if is_hub else arrival.is_from_our_hub):
        raise Rejection("not_allowed", f"{sender.name} cannot send us the page of {listing.home}.")
    if not all(_is_a_name(entry.bot) for entry in listing.offers):
        raise Rejection("malformed", "A bot's name is one word in lower case, of letters, digits, _ and -.")
    if sum(map(_size, listing.offers)) > LARGEST_PAGE:
        raise Rejection("too_large", f"A page's offers have at most {LARGEST_PAGE:,} bytes.")
    stored = transaction.store.directory.page(listing.home)
    if not (is_hub or stored.version) and transaction.store.directory.homes(_MOST_HOMES) >= _MOST_HOMES:
        raise Rejection("too_large", f"A directory has at most {_MOST_HOMES} pages.")
    if stored.source == sender.first_key and listing.at <= stored.written_at:
        return
    offers = tuple({entry.bot: entry.offer for entry in listing.offers}.values())
    page = stored.replace(offers=offers, source=sender.first_key, written_at=listing.at, until=listing.until)
    page = page.as_of(transaction.now)
    if is_hub and all(told.at + _QUIET_S <= transaction.now for told in stored.told.values()):
        _forward(transaction, stored, page)
    else:
        _write(transaction, stored, page)


def _undeliverable(failure: Undelivered, listing: Listing) -> None:
    """Sends the page again later, since the peer may be of an earlier release or not have admitted us yet."""
    transaction = failure.transaction
    page = transaction.store.directory.page(listing.home)
    if (last := page.told.get(failure.to)) and last.at == listing.at:
        again = last.replace(again_at=transaction.now + _AGAIN_AFTER_S)
        _write(transaction, page, page.replace(told=page.told | {failure.to: again}))


KINDS = (Kind(Listing, _receive, _undeliverable, is_withdrawal=lambda listing: not listing.offers),)
