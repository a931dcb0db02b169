"""What uploads and hosts rely on, held against both engines through their ports."""

import uuid

import pytest

from tests.stack import on_both_engines
from threadcrew.engines.aws.transfers import S3Transfers

pytestmark = on_both_engines


@pytest.fixture
def transfers(stack, request):
    if stack.is_emulated:
        return S3Transfers(request.getfixturevalue("signing"), stack.resources["Bucket"])
    return stack.owner.storage.transfers


def at(stack, address):
    bucket = f"{stack.aws.url}/{stack.resources['Bucket']}" if stack.is_emulated else "\0"
    return stack.url + address.replace(bucket, "/hosts/v1/transfers")


def test_a_form_takes_a_file_up_to_its_size(stack, transfers):
    url, fields = transfers.upload_form(name := f"laptop/{uuid.uuid4().hex}", 4)
    with pytest.raises(KeyError):
        list(transfers.read(name))
    replies = [
        stack.http.post(at(stack, url), data=fields, files={"file": each}) for each in (b"good", b"too long", b"")
    ]
    assert ([reply.status_code for reply in replies], b"".join(transfers.read(name))) == ([204, 400, 400], b"good")


def test_what_is_shared_can_be_fetched_and_is_never_run(stack, transfers):
    fetched = stack.http.get(at(stack, transfers.share(f"laptop/{uuid.uuid4().hex}", b"<script>")))
    assert (fetched.content, fetched.headers["content-security-policy"]) == (b"<script>", "sandbox")


def test_one_that_is_deleted_is_gone_and_can_be_deleted_again(transfers):
    name, other = (f"laptop/{uuid.uuid4().hex}" for _ in range(2))
    for each in (name, other):
        transfers.share(each, b"body")
    for _ in range(2):
        transfers.delete(name)
    with pytest.raises(KeyError):
        list(transfers.read(name))
    assert b"".join(transfers.read(other)) == b"body"
