"""Maps a request's path to a static site's file. A host's check and the deployment's preview share these rules."""

from collections.abc import Container
from html import escape
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import quote, unquote

INDEX = "index.html"

_SUFFIXES = {
    "text/html": ".html .htm",
    "text/css": ".css",
    "text/javascript": ".js .mjs .cjs",
    "text/plain": ".txt .md",
    "text/csv": ".csv",
    "text/vtt": ".vtt",
    "application/json": ".json .map .geojson",
    "application/manifest+json": ".webmanifest",
    "application/pdf": ".pdf",
    "application/wasm": ".wasm",
    "application/xml": ".xml",
    "audio/mp4": ".m4a",
    "audio/mpeg": ".mp3",
    "audio/ogg": ".ogg .oga .opus",
    "audio/wav": ".wav",
    "font/otf": ".otf",
    "font/ttf": ".ttf",
    "font/woff": ".woff",
    "font/woff2": ".woff2",
    "image/avif": ".avif",
    "image/gif": ".gif",
    "image/jpeg": ".jpg .jpeg",
    "image/png": ".png",
    "image/svg+xml": ".svg",
    "image/webp": ".webp",
    "image/x-icon": ".ico",
    "video/mp4": ".mp4",
    "video/webm": ".webm",
}
# `mimetypes` differs from one system and Python to the next, and a host's would then differ from the deployment's.
_MEDIA_TYPES = {
    suffix: f"{name}; charset=utf-8" if name.startswith("text/") else name
    for name, suffixes in _SUFFIXES.items()
    for suffix in suffixes.split()
}
_HEADERS = {
    "referrer-policy": "no-referrer",
    "x-robots-tag": "noindex, nofollow, noarchive",
    "x-content-type-options": "nosniff",
    "cross-origin-opener-policy": "same-origin",
    "cache-control": "private, no-cache",  # a browser asks each time, so no copy outlasts the address
}
_NOTICE = """<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<title>{title}</title>
<body style="font: 1rem/1.5 system-ui; max-width: 32rem; margin: 20vh auto; padding: 0 1rem">
<h1>{title}</h1>
<p>{words}</p>
"""


class Reply(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes = b""
    file: str | None = None
    """The name of the site's file to send instead of `body`."""

    def adding(self, **headers: str) -> "Reply":
        return self._replace(headers=self.headers | headers)


def reply_to(path: str, query: str, prefix: str, files: Container[str]) -> Reply:
    """Answer a request to a site at `/prefix/`. `files` are named as in a zip; `path` and `query` are still encoded.

    A path is only ever looked up in `files`, so none can lead anywhere else.
    """
    first, slash, rest = path.removeprefix("/").partition("/")
    if first != prefix:
        return _MISSING
    if not slash:
        return _to_folder(prefix, query)
    name = unquote(rest)  # API Gateway has decoded every escape but %25, so none is decoded twice
    if (file := name if name.rpartition("/")[2] else name + INDEX) in files:
        return Reply(200, _HEADERS | {"content-type": media_type(file)}, file=file)
    return _to_folder(f"{prefix}/{name}", query) if f"{name}/{INDEX}" in files else _MISSING


def media_type(file: str) -> str:
    return _MEDIA_TYPES.get(PurePosixPath(file).suffix.lower(), "application/octet-stream")


def notice(status: int, title: str, words: str) -> Reply:
    """Return a plain HTML page with a message of ours."""
    page = _NOTICE.format(title=escape(title), words=escape(words))
    return Reply(status, _HEADERS | {"content-type": media_type(INDEX)}, page.encode())


def _to_folder(folder: str, query: str) -> Reply:
    """Redirect to the folder with a final slash, which its page's relative links need."""
    address = f"/{quote(folder)}/" + (f"?{quote(query, safe='%&=+/:,;@?')}" if query else "")
    return Reply(302, _HEADERS | {"location": address})


_MISSING = notice(404, "Not found", "This site has no such page.")
