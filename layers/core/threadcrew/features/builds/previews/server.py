"""Answers a request for `/TOKEN/PATH`. The token is the only permission, so no line of the log has a path."""

import base64
import re
from collections.abc import Mapping
from typing import Any

from threadcrew.deployment import Deployment
from threadcrew.features.builds import sites
from threadcrew.features.builds.previews import pages
from threadcrew.features.builds.previews.pages import Reply, notice
from threadcrew.features.builds.previews.site_cache import SiteCache, Unservable
from threadcrew.log import log

TOKEN = "[0-9a-f]{64}"
UNKNOWN = notice(404, "No preview here", "This address is unknown, or its preview has expired.")

_READ_ONLY = notice(405, "Not available in a preview", "A preview has only static files, and nothing to send data to.")
_NO_WORKER = notice(403, "Not available in a preview", "A preview cannot register a service worker.")
_UNAVAILABLE = notice(503, "Try again", "This preview could not be read just now.")


class Previews:
    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment
        self._site_cache = SiteCache(deployment)

    def handle(self, event: Mapping[str, Any]) -> dict[str, Any]:
        method = event["requestContext"]["http"]["method"]
        try:
            reply = self._reply(method, event["rawPath"], event.get("rawQueryString", ""), event["headers"])
        except Unservable as why:
            log.error("preview unservable", reason=str(why))
            reply = notice(500, "This preview cannot be shown", f"The site cannot be served, because {why}.")
        except Exception:
            log.exception("preview failed")
            reply = _UNAVAILABLE
        body = "" if method == "HEAD" else base64.b64encode(reply.body).decode()
        return {"statusCode": reply.status, "headers": reply.headers, "body": body, "isBase64Encoded": True}

    def _reply(self, method: str, path: str, query: str, headers: Mapping[str, str]) -> Reply:
        """Answer one request. The token is looked up each time, so that an expiry or a deletion applies at once."""
        if method not in ("GET", "HEAD"):
            return _READ_ONLY.adding(allow="GET, HEAD")
        # A browser sends this header for a service worker's script. A worker would outlast the address, and reveal it.
        if "service-worker" in headers:
            return _NO_WORKER
        token, now = path.removeprefix("/").partition("/")[0], self._deployment.clock()
        if not (re.fullmatch(TOKEN, token) and (archive := sites.archive_behind(self._deployment.store, token, now))):
            return UNKNOWN
        site, tag = self._site_cache.site_in(archive), f'"{archive.sha256}"'
        reply = pages.reply_to(path, query, token, site.files)
        if reply.file is None:
            return reply
        if headers.get("if-none-match") == tag:
            return reply.adding(etag=tag)._replace(status=304)
        return reply.adding(etag=tag)._replace(body=site.read(reply.file))
