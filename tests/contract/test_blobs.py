"""What files rely on, held against S3 (ministack's), a folder, and the stand-in of the faster tests."""

import hashlib
import random
import uuid

import botocore.session
import pytest
from botocore.exceptions import ClientError
from botocore.stub import Stubber

from tests.fakes.blobs import MemoryBlobs
from tests.stack import ENGINES
from threadcrew.domain.files.file import MB
from threadcrew.engines.aws.blobs import S3Blobs
from threadcrew.engines.embedded.storage import Storage
from threadcrew.ports import CHUNK_BYTES

SIZES = {"empty": 0, "small": 1000, "exactly one part": 8 * MB, "two parts": 8 * MB + CHUNK_BYTES + 1}


@pytest.fixture(params=[*ENGINES, "memory"])
def blobs(request, tmp_path):
    if request.param == "emulated":
        return request.getfixturevalue("emulated_stack").deployment.blobs
    return Storage(tmp_path).blobs if request.param == "embedded" else MemoryBlobs()


@pytest.fixture
def name(blobs):
    yield (name := uuid.uuid4().hex)
    blobs.delete(name)


def in_chunks(content):
    return (content[at : at + CHUNK_BYTES] for at in range(0, len(content), CHUNK_BYTES))


def breaking(size):
    yield from in_chunks(bytes(size))
    raise ConnectionError


def exists(blobs, name):
    try:
        return list(blobs.read(name)) is not None
    except KeyError:
        return False


@pytest.mark.parametrize("size", SIZES.values(), ids=SIZES)
def test_what_is_written_is_read_back_a_chunk_at_a_time(blobs, name, size):
    content = random.Random(size).randbytes(size)
    blobs.write(name, in_chunks(content))
    chunks = list(blobs.read(name))
    assert hashlib.sha256(b"".join(chunks)).digest() == hashlib.sha256(content).digest()
    assert all(0 < len(chunk) <= CHUNK_BYTES for chunk in chunks)


@pytest.mark.parametrize("size", [1000, 9 * MB])
def test_a_write_that_breaks_off_changes_nothing_and_the_next_replaces_all(blobs, name, size):
    with pytest.raises(ConnectionError):
        blobs.write(name, breaking(size))
    assert not exists(blobs, name)
    blobs.write(name, [b"the first"])
    with pytest.raises(ConnectionError):
        blobs.write(name, breaking(size))
    assert b"".join(blobs.read(name)) == b"the first"
    blobs.write(name, [b"next"])
    assert b"".join(blobs.read(name)) == b"next"


def test_deleting_can_be_repeated(blobs, name):
    blobs.write(name, [b"content"])
    blobs.delete(name)
    blobs.delete(name)
    assert not exists(blobs, name)


def test_a_role_that_may_not_list_the_bucket_tells_a_missing_blob_from_one_that_it_may_not_read():
    """S3 answers 403 for both. The emulator answers 404 for a missing one, whatever the role."""
    s3 = botocore.session.get_session().create_client("s3")
    blobs, denial = (
        S3Blobs({"s3": s3}, "bucket"),
        "User: arn:aws:iam::1:role/r is not authorized to perform: ",
    )
    with Stubber(s3) as answers:
        for message in ("Access Denied", f"{denial}s3:ListBucket on resource", f"{denial}s3:GetObject on resource"):
            answers.add_client_error("get_object", "AccessDenied", message, 403)
        assert (exists(blobs, "lost"), exists(blobs, "lost")) == (False, False)
        with pytest.raises(ClientError, match="s3:GetObject"):
            exists(blobs, "forbidden")
