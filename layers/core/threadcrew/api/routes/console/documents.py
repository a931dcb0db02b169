"""Turning a file into the text of a document. Nothing is kept until a bot is saved with that text."""

from typing import Annotated

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import an_owners
from threadcrew.api.fields import Given
from threadcrew.api.routes.files import NewUpload, UploadForm
from threadcrew.console import documents

router = APIGatewayHttpRouter()


class UploadedDocument(Given):
    upload: Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
    name: Annotated[str, Field(min_length=1, max_length=1000)]


class DocumentText(BaseModel):
    text: str
    encoding: str = Field(description="The one that was assumed. Empty for Unicode, and for what is not plain text.")


@router.post("/documents/uploads", summary="Owners: get a form with which to send a document to the bucket")
def begin_document_upload(body: NewUpload) -> UploadForm:
    call = an_owners()
    upload, url, fields = documents.begin_upload(call.transfers, call.account, body.size)
    return UploadForm(upload=upload, url=url, fields=fields)


@router.post("/documents/texts", summary="Owners: the text of an uploaded document of up to 20 MB, for knowledge")
def convert_document(body: UploadedDocument) -> DocumentText:
    call = an_owners()
    conversion = documents.convert(call.deployment.converter, call.transfers, call.account, body.upload, body.name)
    return DocumentText(text=conversion.text or "", encoding=conversion.encoding)
