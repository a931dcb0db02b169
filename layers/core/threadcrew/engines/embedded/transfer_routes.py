"""The routes behind signed URLs. As with S3, each URL allows one upload or one download."""

from urllib.parse import quote

from anyio import to_thread
from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from threadcrew.disk import write_durably
from threadcrew.domain.files.file import MAX_FILE_BYTES, MB
from threadcrew.engines.embedded.files import PATH, Folders, Permit
from threadcrew.log import log
from threadcrew.ports import CHUNK_BYTES

_NEVER_RUN = {"content-security-policy": "sandbox", "x-content-type-options": "nosniff"}
"""These headers stop a file from running as a page. On AWS, the bucket's separate origin isolates it."""


def route(folders: Folders) -> Route:
    async def respond(request: Request) -> Response:
        permit = folders.permit(request.path_params["token"])
        if permit is None or bool(permit.largest_upload) != (request.method == "POST"):
            return PlainTextResponse("This address has expired, or is not one of ours.", 403)
        return await _upload(folders, permit, request) if permit.largest_upload else _download(folders, permit)

    return Route(f"{PATH}/{{token}}", respond, methods=["GET", "POST"], max_body_size=MAX_FILE_BYTES + MB)


def _download(folders: Folders, permit: Permit) -> Response:
    if not (path := folders.path(permit.folder, permit.name)).exists():
        return PlainTextResponse("This file has been deleted.", 404)
    saved_as = {"content-disposition": f"attachment; filename*=UTF-8''{quote(permit.saved_as, safe='')}"}
    return FileResponse(path, headers=_NEVER_RUN | saved_as, media_type="application/octet-stream")


async def _upload(folders: Folders, permit: Permit, request: Request) -> Response:
    try:
        async with request.form(max_files=1, max_fields=20) as form:
            file = form.get("file")
            if not (isinstance(file, UploadFile) and 0 < (file.size or 0) <= permit.largest_upload):
                return PlainTextResponse(f"Send a field `file` of 1 to {permit.largest_upload:,} bytes.", 400)
            chunks = iter(lambda: file.file.read(CHUNK_BYTES), b"")
            await to_thread.run_sync(write_durably, folders.path(permit.folder, permit.name), chunks)
    except OSError:
        log.exception("upload not stored")
        return PlainTextResponse("The file was not stored. Send it again.", 503)
    return Response(status_code=204)
