"""All that the embedded engine keeps in its folder: the database, the files, and the key to the secrets."""

import base64
import hmac
import json
import secrets
from collections.abc import Collection
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from threadcrew.deployment import Deployment
from threadcrew.disk import write_durably
from threadcrew.engines.embedded.archive import SqliteArchive
from threadcrew.engines.embedded.converter import ChildConverter
from threadcrew.engines.embedded.database import Database
from threadcrew.engines.embedded.files import FolderBlobs, Folders, FolderTransfers
from threadcrew.engines.embedded.table import SqliteTable
from threadcrew.ports import Signals
from threadcrew.store import Store

DATABASE, KEY_FILE = "threadcrew.sqlite", "key"
SECRETS = ("PLATFORM_KEY", "MODEL_KEYS", "HOST_KEYS")


class WrongKey(Exception):
    """The key file is missing, or is not the one that the secrets were encrypted under."""


class Storage:
    def __init__(self, folder: Path, database: str = DATABASE) -> None:
        """Opens the folder's contents, and creates any that are missing."""
        if not (folder / KEY_FILE).exists():
            if (folder / database).exists():
                raise WrongKey
            write_durably(folder / KEY_FILE, [secrets.token_hex(32).encode()])
        self._key = (folder / KEY_FILE).read_bytes().strip()
        self.database = Database(folder / database)
        self.table, self.archive = SqliteTable(self.database), SqliteArchive(self.database)
        self.folders = Folders(folder, self._fernet("addresses"))
        self.blobs, self.transfers = FolderBlobs(self.folders), FolderTransfers(self.folders)
        self._converter = ChildConverter(self.blobs)
        self._add_secrets()

    def deployment(self, signals: Signals, may_read: Collection[str] = SECRETS) -> Deployment:
        """Guarantee 7: as on AWS, each function is given only the secrets that it needs."""

        def read_secret(name: str) -> str:
            if name not in may_read:
                raise PermissionError(name)
            return self.read_secret(name)

        return Deployment(Store(self.table), self.blobs, signals, self._converter, read_secret)

    def read_secret(self, name: str) -> str:
        ((encrypted,),) = self.database.read("SELECT encrypted FROM secrets WHERE name = ?", [name])
        try:
            return self._fernet("secrets").decrypt(encrypted).decode()
        except InvalidToken:
            raise WrongKey from None

    def write_secret(self, name: str, value: str) -> None:
        row = name, self._fernet("secrets").encrypt(value.encode())
        self.database.write(lambda connection: connection.execute("REPLACE INTO secrets VALUES (?, ?)", row).close())

    def derived_key(self, purpose: str) -> bytes:
        return hmac.digest(self._key, purpose.encode(), "sha256")

    def _fernet(self, purpose: str) -> Fernet:
        return Fernet(base64.urlsafe_b64encode(self.derived_key(purpose)))

    def _add_secrets(self) -> None:
        stored = {name for (name,) in self.database.read("SELECT name FROM secrets")}
        first_values = secrets.token_hex(32), "{}", json.dumps({"tickets": secrets.token_hex(32)})
        for name, value in zip(SECRETS, first_values, strict=True):
            if name in stored:
                self.read_secret(name)  # fail on a wrong key at start-up, not at the first message
            else:
                self.write_secret(name, value)
