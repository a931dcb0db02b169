from threadcrew.domain.messages.deferred import DeferredQueue, queue_id
from threadcrew.domain.messages.message import Address
from threadcrew.store import keys
from threadcrew.store.reader import Reader


class DeferredQueues(Reader):
    def get(self, id_: str) -> DeferredQueue:
        return self._get(keys.deferred(id_), DeferredQueue) or DeferredQueue(id_)

    def in_room(self, address: Address) -> list[DeferredQueue]:
        return list(self._query(keys.deferred(queue_id(address)), DeferredQueue))
