"""The ports that an engine implements for the core. One more, `Table`, is in `store/table.py`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

import msgspec

from threadcrew.domain.connections.access import ListTools, RequestAccess
from threadcrew.domain.files.conversions import Conversion, PageSource
from threadcrew.domain.files.jobs import Convert, ConverterJob, Outcome
from threadcrew.domain.task.effects import (
    Announce,
    ForDeliver,
    HangUp,
    NotifyHost,
    PlatformCall,
    Signal,
    WakeHost,
)

CHUNK_BYTES = 256 * 1024
TRANSFER_LASTS_S = 600


class Blobs(Protocol):
    """Storage for the content of files."""

    def write(self, name: str, chunks: Iterable[bytes]) -> None:
        """Writes atomically: if `chunks` raises, no object is created."""

    def read(self, name: str) -> Iterator[bytes]:
        """Raises `KeyError` if the object does not exist."""

    def address(self, name: str, saved_as: str, lasts_s: int) -> str:
        """Returns a signed URL that makes a browser save the file, and never show or run it."""

    def delete(self, name: str) -> None: ...


class Transfers(Protocol):
    """Temporary storage for browsers' uploads, and messages too large for a host's socket. They last a day."""

    def upload_form(self, name: str, largest: int) -> tuple[str, dict[str, str]]: ...

    def read(self, name: str) -> Iterator[bytes]:
        """Raises `KeyError` if nothing has been uploaded."""

    def share(self, name: str, body: bytes) -> str:
        """Stores `body`, and returns a URL that serves it for a few minutes."""

    def delete(self, name: str) -> None:
        """Deletes a transfer. A missing one is not an error."""


class Converter(Protocol):
    """Parses, queries and writes files, in a confined process that has no secrets."""

    def run(self, job: ConverterJob, sources: Sequence[str | bytes]) -> Outcome:
        """Each source is a file's content, or the name of its blob. Raises only for a transient failure."""

    def convert(self, name: str, source: str | bytes, origin: PageSource | None = None) -> Conversion:
        conversion = self.run(Convert.of(name, origin), [source])
        assert isinstance(conversion, Conversion)
        return conversion


class Signals(Protocol):
    def send(self, signal: Signal) -> None: ...

    def repeat(self, signal: ForDeliver | WakeHost, receipt: str, after_s: int) -> None:
        """Makes the queue deliver the signal that is being handled again, after a delay."""

    def call_platform_worker(self, call: PlatformCall) -> bytes:
        """Invokes the platform worker, and waits for its reply."""

    def call_connection_worker(self, call: RequestAccess | ListTools) -> bytes:
        """Invokes the connection worker, and waits for its reply."""


class Sockets(Protocol):
    """The sockets of hosts and browsers. Sending to a closed one is not an error."""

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
