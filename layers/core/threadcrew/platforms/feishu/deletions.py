"""Confirms that a message was recalled, in case that event has not reached us."""

from threadcrew.domain.messages.message import Address
from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms.feishu import reads
from threadcrew.platforms.feishu.api import DELETED, RECALLED, Api, harmless


class FeishuDeletions:
    def __init__(self, app: App, credentials: Credentials) -> None:
        self._api = Api(app, credentials)

    def is_deleted(self, address: Address, message_id: str) -> bool:
        with harmless(RECALLED, DELETED):
            return any(each.deleted for each in reads.decoded(self._listed(message_id))[:1])
        return True

    def _listed(self, message_id: str) -> reads.Listed:
        return self._api.call("GET", f"im/v1/messages/{message_id}").field("data", reads.Listed)


connect = FeishuDeletions
