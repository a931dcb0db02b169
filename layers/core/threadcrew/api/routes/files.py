from typing import Annotated

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import current_call
from threadcrew.api.fields import IdInPath, NumberInPath, RequestBody, Thread, from_record
from threadcrew.api.message_fields import File
from threadcrew.features.federation import file_copies
from threadcrew.features.webchat import uploads

UploadId = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]

_MOST_PARTS = 50

router = APIGatewayHttpRouter()


class NewUpload(RequestBody):
    size: Annotated[int, Field(ge=1, description="The size in bytes. More than 100 MB is refused.")]


class UploadForm(BaseModel):
    upload: str
    url: str = Field(description="POST the fields there as a multipart form within ten minutes, and `file` last.")
    fields: dict[str, str]


class NewFile(RequestBody):
    upload: UploadId
    further: Annotated[list[UploadId], Field(max_length=_MOST_PARTS)] = Field(
        [], description="For a file that was sent in parts, the uploads after the first, in order."
    )
    name: Annotated[str, Field(min_length=1, max_length=1000)]
    media_type: Annotated[str, Field(pattern=r"^([A-Za-z0-9.+-]{1,60}/[A-Za-z0-9.+_-]{1,100})?$")] = ""
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    thread: Thread = ""


@router.post("/rooms/<room>/uploads", summary="Get an upload form. Post the file with it, and then call `files`")
def begin_upload(room: IdInPath, body: NewUpload) -> UploadForm:
    call = current_call()
    return from_record(UploadForm, uploads.begin(call.deployment, call.transfers, call.account, room, body.size))


@router.post("/rooms/<room>/files", summary="Verify an upload by its hash, for a message to carry its id")
def finish_upload(room: IdInPath, body: NewFile) -> File:
    call, uploaded = current_call(), uploads.Uploaded(**body.model_dump())
    return File.of(uploads.finish(call.deployment, call.transfers, call.account, room, uploaded))


@router.get(
    "/rooms/<room>/messages/<message>/files/<file>",
    summary="Download a file",
    description="It comes as an `application/octet-stream` attachment, until its message is recalled or deleted. "
    "For a file from another deployment, this may answer 503 `file_on_its_way` after 15 seconds, 503 "
    "`file_unreachable`, 503 `file_untrusted` for a wrong TLS certificate, 409 `file_damaged`, or 404 `no_such_file` "
    "if that deployment has left.",
    responses={302: {"description": "To an address that lasts an hour, and takes ranges"}},
)
def download(room: IdInPath, message: NumberInPath, file: IdInPath) -> Response[str]:
    call = current_call()
    address = file_copies.address_for(call.deployment, call.account, room, message, file)
    return Response(302, "text/plain", "", {"location": address})
