"""The peer messages of shared rooms, and their handlers."""

from threadcrew.domain.federation.peer_messages import Rejection
from threadcrew.domain.federation.room_messages import (
    Accept,
    Changes,
    Ended,
    Fetch,
    History,
    Invite,
    Leave,
    News,
    Outcome,
    Request,
)
from threadcrew.features.federation import addresses
from threadcrew.features.federation.arrivals import Arrival, Failure, Kind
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


def _news_arrived(arrival: Arrival, news: News) -> None:
    mirror_sync.receive(arrival.transaction, arrival.sender, news)


def _news_returned(failure: Failure, news: News) -> None:
    """Drops a removed peer's guests. After any other failure the mirror sees the gap, and fetches."""
    if failure.objection.cause == "removed":
        guests.left(failure.transaction, failure.to, Leave(news.room, news.seats), "peer_removed")


def _fetch_returned(failure: Failure, fetch: Fetch) -> None:
    if failure.objection.cause == "removed":
        mirror_sync.cut_off(failure.transaction, failure.to, fetch.room, fetch.seats)


def _request_returned(failure: Failure, request: Request) -> None:
    if failure.objection.cause == "removed":
        mirror_sync.cut_off(failure.transaction, failure.to, request.room, {request.account: request.invitation})
    else:
        outcome = Outcome(request.room, request.account, request.invitation, request.number, refusal=failure.objection)
        guest_requests.settle(failure.transaction, failure.to, outcome, is_final=False)


KINDS = (
    Kind(Invite, _invited, lambda at, invite: guests.undeliverable(at.transaction, at.to, invite, at.objection)),
    Kind(Accept, _accepted, lambda at, accept: invitations.undeliverable(at.transaction, at.to, accept, at.objection)),
    Kind(Changes, _news_arrived, _news_returned, home_replies.before_sending),
    Kind(History, _news_arrived, _news_returned, home_replies.before_sending),
    Kind(Fetch, lambda at, fetch: home_replies.answer(at.transaction, at.sender, fetch), _fetch_returned),
    Kind(Request, lambda at, request: home_decisions.decide(at.transaction, at.sender, request), _request_returned),
    Kind(Outcome, lambda at, outcome: guest_requests.settle(at.transaction, at.sender.name, outcome)),
    Kind(Leave, lambda at, leave: guests.left(at.transaction, at.sender.name, leave)),
    Kind(Ended, lambda at, ended: mirror_sync.ended(at.transaction, at.sender, ended)),
)
