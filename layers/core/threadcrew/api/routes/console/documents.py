"""Routes that convert an uploaded file to text. Nothing is kept until a bot is saved with that text."""

from typing import Annotated

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import require_owner
from threadcrew.api.fields import RequestBody
from threadcrew.api.routes.files import NewUpload, UploadForm, UploadId
from threadcrew.console import documents

router = APIGatewayHttpRouter()


class UploadedDocument(RequestBody):
    upload: UploadId
    name: Annotated[str, Field(min_length=1, max_length=1000)]


class DocumentText(BaseModel):
    text: str
    encoding: str = Field(description="The guessed encoding. Empty for Unicode, and for what is not plain text.")


@router.post("/documents/uploads", summary="Owners: get a form with which to send a document to the bucket")
def begin_document_upload(body: NewUpload) -> UploadForm:
    call = require_owner()
    upload, url, fields = documents.begin_upload(call.transfers, call.account, body.size)
    return UploadForm(upload=upload, url=url, fields=fields)


@router.post("/documents/texts", summary="Owners: the text of an uploaded document of up to 20 MB, for knowledge")
def convert_document(body: UploadedDocument) -> DocumentText:
    call = require_owner()
    conversion = documents.convert(call.deployment.converter, call.transfers, call.account, body.upload, body.name)
    return DocumentText(text=conversion.text or "", encoding=conversion.encoding)
