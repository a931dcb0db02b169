from threadcrew.store import keys
from threadcrew.store.reader import Reader


class Counts(Reader):
    """The counts that limits are checked against. Each stops counting at `up_to`."""

    def waiting_for_bot(self, bot: str, up_to: int) -> int:
        return self._count(keys.waiting_for_bot(bot), up_to)

    def waiting_of_author(self, platform: str, author: str, up_to: int) -> int:
        return self._count(keys.waiting_of_author(platform, author), up_to)

    def calls_from(self, peer: str, up_to: int) -> int:
        return self._count(keys.call_from(peer), up_to)

    def requests_of_author(self, platform: str, author: str, since: float, up_to: int) -> int:
        return self._count(keys.request_of_author(platform, author), up_to, after=keys.sortable(since))
