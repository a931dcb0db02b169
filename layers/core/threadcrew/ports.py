"""What the core asks of an engine, beside the table of `store/table.py`."""

from collections.abc import Iterable, Iterator
from typing import Protocol

import msgspec

from threadcrew.domain.files.conversions import Conversion, PageSource
from threadcrew.domain.task.effects import Announce, FlushOutbox, HangUp, NotifyHost, PlatformCall, Signal, WakeHost

CHUNK_BYTES = 256 * 1024
TRANSFER_LASTS_S = 600


class Blobs(Protocol):
    """The bytes of files."""

    def write(self, name: str, chunks: Iterable[bytes]) -> None:
        """All or nothing: if `chunks` raises, there is no object."""

    def read(self, name: str) -> Iterator[bytes]:
        """Raises `KeyError` if there is none."""

    def address(self, name: str, saved_as: str, lasts_s: int) -> str:
        """A browser that opens it saves the file, and never shows or runs it."""

    def delete(self, name: str) -> None: ...


class Transfers(Protocol):
    """What a browser uploads, and what is too large for a host's socket. One that is left is deleted after a day."""

    def upload_form(self, name: str, largest: int) -> tuple[str, dict[str, str]]: ...

    def read(self, name: str) -> Iterator[bytes]:
        """Raises `KeyError` if nothing has been uploaded."""

    def share(self, name: str, body: bytes) -> str:
        """Returns an address at which it can be fetched for a few minutes."""

    def delete(self, name: str) -> None:
        """One that is not there is no error."""


class Converter(Protocol):
    def convert(self, name: str, source: str | bytes, origin: PageSource | None = None) -> Conversion:
        """`source` is the file's content, or the name of its blob. Raises only for a fault that may pass."""


class Signals(Protocol):
    def send(self, signal: Signal) -> None: ...

    def repeat(self, signal: FlushOutbox | WakeHost, receipt: str, after_s: int) -> None:
        """Has its queue deliver a signal that is in hand once more, later."""

    def call_platform_worker(self, call: PlatformCall) -> bytes:
        """Waits for its reply."""


class Sockets(Protocol):
    """The sockets of hosts and browsers. One that has gone is no error."""

    def send(self, connection: str, frame: bytes) -> None: ...

    def send_to_all(self, connections: Iterable[str], frame: bytes) -> None: ...

    def close(self, connection: str) -> None: ...


def tell(sockets: Sockets, signal: NotifyHost | Announce | HangUp) -> None:
    match signal:
        case NotifyHost(connection):
            sockets.send(connection, b'{"type":"ring"}')
        case Announce(connections, room, version):
            sockets.send_to_all(connections, msgspec.json.encode({"room": room, "version": version}))
        case HangUp(connection):
            sockets.close(connection)
