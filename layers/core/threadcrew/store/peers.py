from collections.abc import Collection, Iterator
from itertools import islice
from typing import TYPE_CHECKING

import msgspec

from threadcrew.domain.bots.catalog import Card, Catalog
from threadcrew.domain.federation import offers
from threadcrew.domain.federation.offers import Listed, Page
from threadcrew.domain.federation.peer_messages import Disposition, PeerMessage
from threadcrew.domain.federation.peers import Identity, Peer
from threadcrew.domain.federation.shared_rooms import Backlog, Invitations, Mirror, Said, Sharing
from threadcrew.domain.settings import Settings
from threadcrew.domain.task.task import FinishedStep
from threadcrew.store import keys
from threadcrew.store.reader import Reader

if TYPE_CHECKING:
    from threadcrew.domain.federation.call_messages import Ending


class Peers(Reader):
    def identity(self) -> Identity | None:
        return self._get(keys.IDENTITY, Identity)

    def our_address(self, own: str) -> str:
        """Where peers fetch our files. A tunnel counts only until the stack has an `https://` address of its own."""
        identity = None if own.startswith("https://") else self.identity()
        return (identity and identity.tunnel) or own

    def get(self, name: str) -> Peer | None:
        """The peer with this name, even if it has been removed."""
        return self._get(keys.peer(name), Peer)

    def present(self, name: str) -> Peer | None:
        peer = self.get(name)
        return peer if peer and not peer.removed_by else None

    def is_present(self, name: str, first_key: str) -> bool:
        peer = self.present(name)
        return peer is not None and peer.first_key == first_key

    def all(self) -> list[Peer]:
        return list(self._query(keys.peer(), Peer))

    def outgoing(self, to: str, message_id: str) -> PeerMessage | None:
        return self._get(keys.peer_message(to, message_id), PeerMessage)

    def outbox(self, to: str) -> Iterator[PeerMessage]:
        """The peer messages that wait to be sent to a peer, oldest first."""
        return self._query(keys.peer_message(to), PeerMessage, page=25)

    def waiting(self, to: str, up_to: int) -> tuple[int, PeerMessage | None]:
        """How many peer messages wait for a peer, and the oldest. Only that one's body is fetched."""
        count = sum(1 for _ in islice(self._table.keys(keys.peer_message(to).partition), up_to))
        return count, next(self._query(keys.peer_message(to), PeerMessage, page=1), None)

    def disposition(self, sender: str, message_id: str) -> Disposition | None:
        return self._get(keys.peer_message_seen(sender, message_id), Disposition)

    def requests(self, meter: str, since: float, up_to: int) -> int:
        return self._count(keys.request_of_peer(meter), up_to, after=keys.sortable(since))

    def callers_steps(self, task_id: str) -> list[FinishedStep]:
        return self._get(keys.callers_steps(task_id), list[FinishedStep]) or []

    def call_ending(self, task_id: str) -> "Ending | None":
        # Imported here to keep its patterns out of the ingress's cold start.
        from threadcrew.domain.federation.call_messages import Ending

        body = self._table.get(keys.call_ending(task_id))
        return None if body is None else msgspec.json.decode(body, type=Ending)


class Directory(Reader):
    def page(self, home: str) -> Page:
        return self._get(keys.page(home), Page) or Page(home)

    def homes(self, up_to: int) -> int:
        return self._count(keys.page(), up_to)

    def pages(self) -> list[Page]:
        return list(self._query(keys.page(), Page))

    def listed(self, homes: Collection[str] | None = None) -> dict[str, Listed]:
        """The bots that peers offer us, by `bot.peer`. A page counts only while its home and sender are our peers."""
        known = Peers(self._table)
        if (identity := known.identity()) is None or not self._is_federating():
            return {}
        peers = {peer.name: peer for peer in known.all() if not peer.removed_by}
        found = {}
        for page in self.pages() if homes is None else self._get_many(list(map(keys.page, homes)), Page):
            sender = peers.get(identity.hub or page.home)
            if page.home in peers and sender and sender.first_key == page.source:
                for offer in page.for_peer(identity.name):
                    card = Card.referring_to(f"{offer.bot}.{page.home}", offer.text).replace(outside=offer.outside)
                    found[card.name] = Listed(card, identity.name)
        return found

    def about(self, names: Collection[str]) -> dict[str, Listed]:
        """The offers for these `bot.peer` names. It reads nothing if there are no names."""
        listed = self.listed({name.rpartition(".")[2] for name in names}) if names else {}
        return {name: listed[name] for name in names if name in listed}

    def references(self, catalog: Catalog) -> list[Card]:
        """The cards of a room's peer bots, for a list or a plan. A request that names one is checked by its home."""
        names = catalog.roster.references
        return offers.references(names, self.about(names), catalog)

    def _is_federating(self) -> bool:
        """Whether federation is on. Peers and their pages stay stored while it is off."""
        settings = self._get(keys.SETTINGS, Settings)
        return bool(settings and settings.federation.name)


class SharedRooms(Reader):
    def sharing(self, room: str) -> Sharing:
        return self._get(keys.sharing(room), Sharing) or Sharing(room)

    def invitations(self, account: str, now: float) -> Invitations:
        return (self._get(keys.invitations(account), Invitations) or Invitations(account)).at(now)

    def mirror(self, peer: str, origin: str) -> Mirror | None:
        return self._get(keys.mirror(peer, origin), Mirror)

    def backlog(self, room: str, account: str) -> Backlog:
        return self._get(keys.backlog(room, account), Backlog) or Backlog(room, account)

    def backlogs(self, room: str) -> list[Backlog]:
        return list(self._query(keys.backlog(room), Backlog))

    def said(self, account: str, peer: str, origin: str, client_id: str) -> Said:
        return self._get(keys.said(account, peer, origin, client_id), Said) or Said()
