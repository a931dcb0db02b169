from threadcrew.domain.federation.shared_rooms import Backlog, Invitations, Mirror, Said, Sharing
from threadcrew.store import keys
from threadcrew.store.reader import Reader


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
