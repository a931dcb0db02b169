"""The host's own two servers on loopback: a site as its preview would serve it, and a proxy that serves nothing."""

import secrets
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingTCPServer
from typing import Any
from zipfile import ZipFile

from threadcrew.features.builds.previews.pages import reply_to

_POLL_S = 0.02


class _Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def handle_error(self, *_: Any) -> None:
        """Ignore errors, since a browser may close a connection at any time."""


@contextmanager
def site(package: Path) -> Iterator[str]:
    """Serve a site and yield its address. Files are read from the archive, which no command can change."""
    prefix = secrets.token_hex(8)
    with ZipFile(package) as zipped:
        files = {info.filename: info for info in zipped.infolist() if not info.is_dir()}

        class Pages(BaseHTTPRequestHandler):
            timeout = 30

            def do_GET(self) -> None:
                path, _, query = self.path.partition("?")
                reply = reply_to(path, query, prefix, files)
                self.send_response(reply.status)
                size = files[reply.file].file_size if reply.file else len(reply.body)
                for name, value in (reply.headers | {"content-length": str(size)}).items():
                    self.send_header(name, value)
                self.end_headers()
                if self.command == "HEAD":
                    return
                self.wfile.write(reply.body)
                if reply.file:
                    with zipped.open(reply.file) as member:
                        shutil.copyfileobj(member, self.wfile)

            do_HEAD = do_GET  # noqa: N815

            def log_message(self, *_: Any) -> None:
                pass

        with _listening(Pages) as origin:
            yield f"{origin}/{prefix}/"


def dead_end() -> AbstractContextManager[str]:
    """Yield the address of a server that closes every connection. An unused port could be taken by a real server."""
    return _listening(BaseRequestHandler)


@contextmanager
def _listening(handler: Callable[..., BaseRequestHandler]) -> Iterator[str]:
    with _Server(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[_POLL_S], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
