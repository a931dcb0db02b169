"""The direct chats in which the listener has heard someone. Feishu lists only groups, so it keeps these on its disk."""

import logging
import re
from pathlib import Path

from threadcrew.platforms.feishu import MANIFEST

MOST_CHATS = 500

log = logging.getLogger(__name__)


class DirectChats:
    """The known direct chats. Each is an empty file, named by the chat's id and dated by its last message."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, chat_id: str) -> None:
        try:
            if re.fullmatch(MANIFEST.typed_room_ids, chat_id):
                self._folder.mkdir(0o700, exist_ok=True)
                (self._folder / chat_id).touch()
        except OSError as error:
            log.warning("A direct chat cannot be noted for catching up (%s).", error.strerror)

    def latest(self) -> list[str]:
        """Return those that were used last, and forget the others."""
        files = sorted(self._folder.glob("oc_*"), key=lambda file: -file.stat().st_mtime)
        for file in files[MOST_CHATS:]:
            file.unlink(missing_ok=True)
        return [file.name for file in files[:MOST_CHATS]]
