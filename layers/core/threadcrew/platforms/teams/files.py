"""Sends a small picture inside a message, and any other file to the OneDrive of whoever accepts it."""

import base64
import struct

from threadcrew.domain.record import Record
from threadcrew.platforms import http
from threadcrew.platforms.contract import Refused, Upload
from threadcrew.platforms.teams import api
from threadcrew.platforms.teams.cards import Json

_LARGEST_PICTURE, _LONGEST_SIDE = 1_000_000, 1024
_PNG, _JPEG = b"\x89PNG\r\n\x1a\n", b"\xff\xd8"
_JPEG_FRAMES = (0xC0, 0xC1, 0xC2)
_UPLOAD_WITHIN_S = 12


class _UploadInfo(Record, frozen=True, rename="camel"):
    name: str
    upload_url: str
    content_url: str
    unique_id: str
    file_type: str = ""


def may_be_shown(media_type: str, size: int) -> bool:
    return media_type in ("image/png", "image/jpeg") and size <= _LARGEST_PICTURE


def as_picture(upload: Upload) -> Json | None:
    """A message that shows a picture. None for one beyond Teams' limits, which it may accept and not show."""
    content = upload.content.read() if may_be_shown(upload.media_type, upload.size) else b""
    if not (found := measured(content)) or max(found[1:]) > _LONGEST_SIDE:
        return None
    url = f"data:{found[0]};base64,{base64.b64encode(content).decode()}"
    return _message(found[0], upload.name, contentUrl=url)


def as_offer(upload: Upload) -> Json:
    """A consent card. Accepting it is a press of the file's download button."""
    content = {"description": upload.name, "sizeInBytes": upload.size}
    content |= {"acceptContext": {"value": upload.button}, "declineContext": {}}
    return _message("application/vnd.microsoft.teams.card.file.consent", upload.name, content=content)


def put_in_onedrive(acceptance: str, upload: Upload, api_url: str) -> Json:
    """Upload a file to where an acceptance says, and return the message that opens it.

    The address comes from the person's client, so it must be SharePoint's. It needs no token, and gets none.
    """
    try:
        place = http.decoded(acceptance, _UploadInfo)
    except http.ResponseUnreadable:
        raise Refused("not_an_acceptance") from None
    if api.is_microsofts(place.upload_url) or not http.is_at(place.upload_url, api_url, "sharepoint.com"):
        raise Refused("untrusted_upload_url")
    headers = {"Content-Type": "application/octet-stream", "Content-Length": str(upload.size)}
    headers["Content-Range"] = f"bytes 0-{upload.size - 1}/{upload.size}"
    response = http.request("PUT", place.upload_url, _UPLOAD_WITHIN_S, headers=headers, body=upload.content)
    if response.status == 429:
        raise http.rate_limited(response.headers)
    if response.status not in (200, 201):
        raise Refused(f"status {response.status}")
    content = {"uniqueId": place.unique_id, "fileType": place.file_type}
    kind = "application/vnd.microsoft.teams.card.file.info"
    return _message(kind, place.name, contentUrl=place.content_url, content=content)


def measured(content: bytes) -> tuple[str, int, int] | None:
    """A picture's media type and its two sides, read from its header."""
    try:
        if content.startswith(_PNG):
            width, height = struct.unpack_from(">II", content, 16)
            return "image/png", width, height
        position = len(_JPEG)
        while content.startswith(_JPEG):
            kind, length, _, height, width = struct.unpack_from(">xBHBHH", content, position)
            if kind in _JPEG_FRAMES:
                return "image/jpeg", width, height
            position += 2 + length
    except struct.error:
        return None
    return None


def _message(content_type: str, name: str, **attachment: object) -> Json:
    return {"type": "message", "attachments": [{"contentType": content_type, "name": name, **attachment}]}
