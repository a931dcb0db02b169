"""At a room's home: an admin lends bots to a guest, within a monthly budget."""

from collections.abc import Collection

from threadcrew.deployment import Deployment
from threadcrew.domain import caps
from threadcrew.domain.audit import Audit
from threadcrew.domain.bots.catalog import CONCIERGES_CARD, Card
from threadcrew.domain.denials import Denial
from threadcrew.domain.people.accounts import Account
from threadcrew.domain.people.person import identity
from threadcrew.domain.usage import Payer, month_of
from threadcrew.domain.webchat.rooms import Loan, Room
from threadcrew.features.webchat import membership, room_writes
from threadcrew.platforms.web import inbound
from threadcrew.store import Store
from threadcrew.tasks import revocation
from threadcrew.tasks.commits import commit_and_send
from threadcrew.tasks.transaction import Transaction


def lendable(store: Store, room: Room, by: Account) -> list[Card]:
    catalog = membership.catalog(store, room, by)
    return [card for card in catalog.usable((CONCIERGES_CARD, *store.bots.cards())) if card.may_be_lent_by(by.author)]


def lend(deployment: Deployment, by: Account, room_id: str, guest: str, bots: Collection[str], dollars: float) -> None:
    """Replaces a guest's loan. Without bots it ends. Their tasks that need a withdrawn bot are stopped."""

    def work(transaction: Transaction) -> None:
        room = membership.run_by(transaction.store, room_id, by)
        if (member := room.guests.get(guest)) is None:
            raise Denial("missing", "no_such_guest", "That person is not a guest of this room.")
        ids = {card.name: card.id for card in lendable(transaction.store, room, by)} if bots else {}
        if refused := next((bot for bot in bots if bot not in ids), None):
            raise Denial("forbidden", "not_lendable", f"You cannot lend {refused} in this room.", field="bots")
        names = tuple(sorted(set(bots)))
        loan = Loan(names, tuple(ids[name] for name in names), by.id, dollars) if bots else None
        if loan == member.loan:
            return
        room_writes.write(transaction, room.replace(members=room.members | {guest: member.replace(loan=loan)}))
        about = f"{guest} {' '.join(names)} ${dollars:g}" if loan else guest
        transaction.note(inbound.address(room.id).room_key, Audit("guest_bots_set", by.id, reason=about))
        if member.loan:
            revocation.review_guests(transaction, room.id)

    commit_and_send(deployment, work)


def used_dollars(store: Store, room: Room, guest: str, loan: Loan, now: float) -> float:
    """How much of this month's budget is used. Tokens without a price count as they do for every cap."""
    spent = store.usage.of_guest(Payer("", identity("web", guest), room.id, guest=guest), month_of(now))
    return caps.of_guest(loan.monthly_dollars).share(spent.settled) * loan.monthly_dollars
