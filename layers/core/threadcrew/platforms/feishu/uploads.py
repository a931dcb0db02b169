"""Uploads a file, as an image or a voice message where Feishu takes it as one."""

from contextlib import suppress
from pathlib import PurePosixPath

from threadcrew.platforms.contract import Upload
from threadcrew.platforms.feishu.api import Api
from threadcrew.platforms.http import Declined

_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp")  # Feishu would convert any other
_LARGEST_IMAGE = 10 * 1000**2
_FILE_TYPES = {
    ".pdf": "pdf",
    ".doc": "doc",
    ".docx": "doc",
    ".xls": "xls",
    ".xlsx": "xls",
    ".ppt": "ppt",
    ".pptx": "ppt",
}
_WITHIN_S = 12  # the message that follows needs the rest of a call's 20 seconds
_OPUS_SAMPLES_PER_MS = 48
_LONGEST_VOICE_MS = 2**31


def uploaded(api: Api, upload: Upload) -> tuple[str, dict[str, str]]:
    """Return the type and content of the message that shows the file. Nobody sees an upload without one."""
    content = upload.content.read()
    file = upload.name, content, upload.media_type or "application/octet-stream"

    def key(path: str, name: str, **fields: object) -> dict[str, str]:
        return {name: api.call("POST", path, _WITHIN_S, fields=fields).field("data", dict[str, str])[name]}

    with suppress(Declined):  # such as an image with too many pixels
        if upload.media_type in _IMAGES and upload.size <= _LARGEST_IMAGE:
            return "image", key("im/v1/images", "image_key", image_type="message", image=file)
        if duration := _opus_duration_ms(content):
            details = {"file_type": "opus", "file_name": upload.name, "duration": str(duration)}
            return "audio", key("im/v1/files", "file_key", **details, file=file)
    kind = _FILE_TYPES.get(PurePosixPath(upload.name).suffix.lower(), "stream")
    return "file", key("im/v1/files", "file_key", file_type=kind, file_name=upload.name, file=file)


def _opus_duration_ms(content: bytes) -> int:
    """Return the length of Opus in Ogg by its last page's granule position (RFC 7845), or 0 for anything else."""
    if not (content.startswith(b"OggS") and content[28:36] == b"OpusHead"):
        return 0
    last_page, skipped = content.rfind(b"OggS\0"), int.from_bytes(content[38:40], "little")
    duration = (int.from_bytes(content[last_page + 6 : last_page + 14], "little") - skipped) // _OPUS_SAMPLES_PER_MS
    return duration if 0 < duration < _LONGEST_VOICE_MS else 0
