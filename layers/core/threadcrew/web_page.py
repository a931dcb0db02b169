"""The web chat's page and its assets, as `make web` built them. It imports nothing of ours, so it starts at once."""

import base64
import gzip
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

_MEDIA_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".webmanifest": "application/manifest+json",
    ".woff2": "font/woff2",
}


class WebPage:
    def __init__(self, static: Path, socket_url: str, bucket_url: str) -> None:
        self._files = {"/": static / "index.html"} | {f"/assets/{file.name}": file for file in static.glob("assets/*")}
        self._headers = {
            "content-security-policy": _policy(_origin(socket_url), _origin(bucket_url)),
            "cross-origin-opener-policy": "same-origin",
            "referrer-policy": "same-origin",
            "x-content-type-options": "nosniff",
            "vary": "accept-encoding",
        }

    def handle(self, event: dict[str, Any], _context: object = None) -> dict[str, Any]:
        if (file := self._files.get(event["rawPath"])) is None:
            return {"statusCode": 404, "headers": self._headers | {"content-type": "text/plain"}, "body": "Not found"}
        headers = self._headers | {
            "content-type": _MEDIA_TYPES[file.suffix],
            # An asset's name has its hash.
            "cache-control": "no-cache" if event["rawPath"] == "/" else "public, max-age=31536000, immutable",
        }
        # An HTTP API compresses nothing. A font is compressed already.
        if compressed := "gzip" in event["headers"].get("accept-encoding", "") and file.suffix != ".woff2":
            headers["content-encoding"] = "gzip"
        return {"statusCode": 200, "headers": headers, "body": _body(file, compressed), "isBase64Encoded": True}


def _origin(url: str) -> str:
    """The origin of a URL for the Content-Security-Policy. A bare path needs none, since 'self' covers it."""
    address = urlsplit(url)
    return f"{address.scheme}://{address.netloc}" if address.netloc else ""


def _policy(sockets: str, bucket: str) -> str:
    allowed = {
        "default-src": ["'none'"],
        "script-src": ["'self'"],
        "style-src": ["'self'"],
        "font-src": ["'self'"],
        "manifest-src": ["'self'"],
        "img-src": ["'self'", bucket],
        "connect-src": ["'self'", sockets, bucket],
        "base-uri": ["'none'"],
        "form-action": ["'none'"],
        "frame-ancestors": ["'none'"],
        "require-trusted-types-for": ["'script'"],
        "trusted-types": ["dompurify"],
    }
    return "; ".join(" ".join([name, *filter(None, sources)]) for name, sources in allowed.items())


@cache
def _body(file: Path, compressed: bool) -> str:
    content = file.read_bytes()
    return base64.b64encode(gzip.compress(content, mtime=0) if compressed else content).decode()
