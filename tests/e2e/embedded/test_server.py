"""The embedded engine's ports: behind a reverse proxy, and what they refuse."""

import json
import os
import re
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.e2e.embedded.test_state import refusal
from tests.extras import without_other_extras
from tests.sites import preview_of
from tests.stack import COMMAND
from threadcrew_infra.application import APPLICATION

PUBLIC, PREVIEWS = "https://crew.example", "https://previews.crew.example"


def test_it_listens_only_on_loopback_and_its_port_for_commands_needs_the_key(stack):
    listening = [
        each.laddr.ip for each in psutil.Process(stack.process.pid).net_connections() if each.status == "LISTEN"
    ]
    assert listening == ["127.0.0.1"] * 3
    assert stack.http.post(stack.state.addresses()["commands"], json={}).status_code == 403
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://127.0.0.1:{stack.port}/hosts/v1/socket", additional_headers={"Authorization": "Bearer x"})


def test_behind_a_proxy_links_cookies_webhooks_and_previews_have_the_public_names(alone):
    def proxied(url, method="GET", **request):
        url, headers = httpx.URL(url), request.pop("headers", {})
        return alone.http.request(
            method, alone.url + url.raw_path.decode(), headers=headers | {"host": url.host}, **request
        )

    alone.start("--host", "127.0.0.2", "--public-url", f"{PUBLIC}/")
    link = alone.run("login").stdout.strip()
    assert (alone.public_url, alone.url.startswith("http://127.0.0.2:"), link.startswith(f"{PUBLIC}/#/")) == (
        PUBLIC,
        True,
        True,
    )
    signed_in = proxied(
        f"{PUBLIC}/api/v1/sign-ins", "POST", json={"code": link.rpartition("/")[2]}, headers={"x-threadcrew": "1"}
    )
    assert re.match("__Host-threadcrew=.*; Secure", signed_in.headers["set-cookie"])

    preview = preview_of(alone.deployment, {"index.html": "home"})
    assert (preview.startswith(PREVIEWS), proxied(preview).text) == (True, "home")
    assert proxied(preview.replace(PREVIEWS, PUBLIC)).status_code == 404
    assert "its preview has expired" in proxied(f"{PREVIEWS}/api/v1/entrance").text

    assert alone.run("apply", "--yes").returncode == 0
    assert alone.telegram.hook["url"] == f"{PUBLIC}/telegram/webhook"
    assert f"threadcrew host pair {PUBLIC} " in alone.run("hosts", "add", "laptop").stdout
    assert alone.run("ask", "hello").stdout.strip() == "concierge answers: hello"


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("--host 127.0.0.2", "Give --public-url too"),
        ("--public-url https://192.0.2.5", "Give --preview-url too"),
        ("--public-url http://crew.example", "must not travel without TLS"),
        ("--public-url https://example.com/crew", "with no path"),
        (f"--public-url {PUBLIC} --preview-url {PUBLIC}:8443", "a host name of its own"),
    ],
)
def test_an_address_that_would_not_be_safe_is_refused(tmp_path, options, advice):
    assert advice in refusal(tmp_path, *options.split())


@pytest.mark.parametrize("name", ["localhost", "127.0.0.1"])
def test_with_a_public_address_on_loopback_commands_reach_the_chat_and_not_the_previews(alone, name):
    alone.start("--public-url", f"http://{name}:8720")
    assert alone.run("ask", "hello").stdout.strip() == "concierge answers: hello"


def test_an_address_allows_one_thing_for_a_while(stack):
    storage, name = stack.owner.storage, uuid.uuid4().hex
    storage.blobs.write(name, [b"PRIVATE"])
    download, expired = (stack.url + storage.blobs.address(name, "a.txt", lasts_s) for lasts_s in (600, -1))
    upload = stack.url + storage.transfers.upload_form(name, 4)[0]
    assert stack.http.get(download, headers={"range": "bytes=0-3"}).text == "PRIV"
    assert [stack.http.get(each).status_code for each in (expired, download[:-9], upload, f"{upload}很")] == [403] * 4
    assert stack.http.post(download, files={"file": b"bad"}).status_code == 403
    storage.blobs.delete(name)
    assert stack.http.get(download).status_code == 404


def test_requests_that_come_together_each_get_their_own_reply(stack):
    token = {"authorization": f"Bearer {stack.state.owner_token.read_text().strip()}"}

    def made(name):
        room = json.loads(
            stack.request("/api/v1/rooms", token, json.dumps({"name": name, "client_id": name}).encode())[1]
        )
        return json.loads(stack.request(f"/api/v1/rooms/{room['id']}", token, None)[1])["name"]

    with ThreadPoolExecutor(12) as threads:
        assert list(threads.map(made, names := [uuid.uuid4().hex for _ in range(36)])) == names


@pytest.mark.parametrize("file", ["server.Dockerfile", "threadcrew.service"])
def test_the_command_of_the_image_and_of_the_unit_serves_with_only_the_extra_local(file, tmp_path):
    written = (APPLICATION / "infra" / file).read_text()
    entry_point, unit = re.search(r"ENTRYPOINT (.*)|ExecStart=(.*)", written).groups()
    _, *words = [*json.loads(entry_point), "--public-url", PUBLIC] if entry_point else unit.split()
    here = {
        "/state": "state",
        "/var/lib/threadcrew": "state",
        "8720": "0",
        "0.0.0.0": "127.0.0.1",
        "${PUBLIC_URL}": PUBLIC,
    }
    assert "moto" in without_other_extras(["local"], tmp_path)
    options = {
        "cwd": tmp_path,
        "env": os.environ | {"PYTHONPATH": str(tmp_path)},
        "text": True,
        "stdin": subprocess.DEVNULL,
    }
    with subprocess.Popen(
        [*COMMAND, *(here.get(word, word) for word in words)], stdout=subprocess.PIPE, **options
    ) as up:
        try:
            assert up.stdout.readline() == f"ready: {PUBLIC}\n"
            for command in ("ask hello", "login", "export backup.gz", "bots list", "audit --query refusals"):
                subprocess.run([*COMMAND, *command.split(), "--state", "state"], check=True, **options)
        finally:
            up.terminate()
