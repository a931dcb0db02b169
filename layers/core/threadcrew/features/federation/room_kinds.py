"""The peer messages of shared rooms, and their handlers."""

from threadcrew.domain.federation import room_messages
from threadcrew.domain.federation.peer_messages import Rejection
from threadcrew.domain.federation.room_messages import Accept, Fetch, Invite, Outcome, Request
from threadcrew.features.federation import addresses
from threadcrew.features.federation.arrivals import Arrival, Kind, Undelivered
from threadcrew.features.webchat.shared import (
    guest_requests,
    guests,
    home_decisions,
    home_replies,
    invitations,
    mirror_sync,
)


def _invited(arrival: Arrival, invite: Invite) -> None:
    _check_address(arrival, invite.url)
    invitations.arrived(arrival.transaction, arrival.sender, invite)


def _accepted(arrival: Arrival, accept: Accept) -> None:
    _check_address(arrival, accept.url)
    guests.accepted(arrival.transaction, arrival.sender, accept)


def _check_address(arrival: Arrival, url: str) -> None:
    """Checks the address from which a peer's files are fetched."""
    if not addresses.is_fit(url, arrival.transaction.settings.url):
        raise Rejection("not_allowed", addresses.RULE)


def _news_arrived(arrival: Arrival, news: room_messages.News) -> None:
    mirror_sync.receive(arrival.transaction, arrival.sender, news)


def _news_returned(failure: Undelivered, news: room_messages.News) -> None:
    """Drops a removed peer's guests. After any other failure the mirror sees the gap, and fetches."""
    if failure.objection.cause == "removed":
        guests.left(failure.transaction, failure.to, room_messages.Leave(news.room, news.seats), "peer_removed")


def _fetch_returned(failure: Undelivered, fetch: Fetch) -> None:
    if failure.objection.cause == "removed":
        mirror_sync.cut_off(failure.transaction, failure.to, fetch.room, fetch.seats)


def _request_returned(failure: Undelivered, request: Request) -> None:
    if failure.objection.cause == "removed":
        mirror_sync.cut_off(failure.transaction, failure.to, request.room, {request.account: request.invitation})
    else:
        outcome = Outcome(request.room, request.account, request.invitation, request.number, refusal=failure.objection)
        guest_requests.settle(failure.transaction, failure.to, outcome, is_final=False)


KINDS = (
    Kind(Invite, _invited, lambda lost, it: guests.undeliverable(lost.transaction, lost.to, it, lost.objection)),
    Kind(Accept, _accepted, lambda lost, it: invitations.undeliverable(lost.transaction, lost.to, it, lost.objection)),
    Kind(room_messages.Changes, _news_arrived, _news_returned, home_replies.before_sending),
    Kind(room_messages.History, _news_arrived, _news_returned, home_replies.before_sending),
    Kind(Fetch, lambda got, body: home_replies.answer(got.transaction, got.sender, body), _fetch_returned),
    Kind(Request, lambda got, body: home_decisions.decide(got.transaction, got.sender, body), _request_returned),
    Kind(Outcome, lambda got, body: guest_requests.settle(got.transaction, got.sender.name, body)),
    Kind(room_messages.Leave, lambda got, body: guests.left(got.transaction, got.sender.name, body)),
    Kind(room_messages.Ended, lambda got, body: mirror_sync.ended(got.transaction, got.sender, body)),
)
