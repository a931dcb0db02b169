"""Files that an owner uploads for a bot's knowledge."""

import pytest

from tests.behaviour.console.api_client import refusal
from tests.documents import picture, saved
from threadcrew.console.documents import MAX_BYTES


@pytest.fixture
def convert(crew, owner):
    def convert(content):
        form = owner.http.post("/documents/uploads", json={"size": len(content)}).json()
        crew.sockets.objects[form["fields"]["key"]] = content
        return owner.http.post("/documents/texts", json={"upload": form["upload"], "name": "file"}).json()

    return convert


def test_an_uploaded_file_becomes_text_and_a_guessed_encoding_is_named(convert):
    assert "| Loft | 950 |" in convert(saved("lease.docx"))["text"]
    prices = "商品,价格,备注\n绿茶,35,今天的新茶已经到货\n"
    assert convert(prices.encode("gbk")) == {"text": prices, "encoding": "gb18030"}


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (saved("locked.pdf"), "unreadable_locked"),
        (picture("PNG"), "unreadable_type"),
        (b"word " * 200_001, "material_too_large"),
    ],
    ids=["locked", "image", "long"],
)
def test_a_file_that_gives_no_document_is_refused_with_the_cause(convert, content, code):
    assert convert(content)["error"]["code"] == code


def test_an_upload_that_is_too_large_or_missing_is_refused(owner):
    assert refusal(owner, "POST", "/documents/uploads", json={"size": MAX_BYTES + 1}) == "file_too_large"
    assert refusal(owner, "POST", "/documents/texts", json={"upload": "0" * 32, "name": "a"}) == "no_such_upload"


@pytest.mark.parametrize("name", ["lease.docx", "locked.pdf"])
def test_an_upload_is_deleted_once_it_has_been_read(crew, convert, name):
    convert(saved(name))
    assert crew.sockets.objects == {}
