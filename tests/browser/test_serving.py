"""The function that serves the page, with the variables that it has on AWS."""

import base64
import gzip
import json
import re
import runpy
from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image

FUNCTION = Path(__file__).parents[2] / "functions/web"
SOCKET, BUCKET = "wss://abc.execute-api.eu-west-1.amazonaws.com", "https://files.s3.eu-west-1.amazonaws.com"


@pytest.fixture
def get(monkeypatch):
    monkeypatch.setenv("SOCKET_URL", f"{SOCKET}/v1")
    monkeypatch.setenv("BUCKET_URL", BUCKET)
    handle = runpy.run_path(str(FUNCTION / "handler.py"))["handle"]
    return lambda path, accepted="": handle({"rawPath": path, "headers": {"accept-encoding": accepted}}, None)


def test_the_policy_allows_nothing_from_elsewhere_but_the_socket_and_the_bucket(get):
    header = get("/")["headers"]["content-security-policy"]
    policy = {name: set(allowed) for name, *allowed in map(str.split, header.split(";"))}
    assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == {"'none'"}
    assert policy["script-src"] == policy["style-src"] == {"'self'"}
    assert (policy["connect-src"], policy["img-src"]) == ({"'self'", SOCKET, BUCKET}, {"'self'", BUCKET})


def test_every_asset_is_served_and_cached_for_good_but_the_page_is_not(get):
    page = get("/")
    assert page["headers"]["cache-control"] == "no-cache"
    named = re.findall(r'"assets/([^"]+)"', base64.b64decode(page["body"]).decode())
    assets = {file.name: file.read_bytes() for file in (FUNCTION / "static/assets").iterdir()}
    assert set() < set(named) <= assets.keys()
    for name, content in assets.items():
        response = get(f"/assets/{name}", "gzip, br")
        headers, body = response["headers"], base64.b64decode(response["body"])
        assert (body if name.endswith(".woff2") else gzip.decompress(body)) == content
        assert ("immutable" in headers["cache-control"], headers["x-content-type-options"]) == (True, "nosniff")


def test_the_page_has_what_a_phone_needs_to_install_it(get):
    def body(path):
        return base64.b64decode(get(path)["body"])

    manifest = json.loads(body("/" + re.search(r'rel="manifest" href="(.+?)"', body("/").decode())[1]))
    assert (manifest["start_url"], manifest["display"]) == ("/", "standalone")
    assert {Image.open(BytesIO(body(f"/assets/{icon['src']}"))).size for icon in manifest["icons"]} == {(512, 512)}
    assert "manifest-src 'self'" in get("/")["headers"]["content-security-policy"]


@pytest.mark.parametrize("path", ["/assets/../index.html", "/assets/../../handler.py", "/assets/", "/assets/old.js"])
def test_nothing_else_is_served(get, path):
    response = get(path)
    assert (response["statusCode"], "cache-control" in response["headers"]) == (404, False)
