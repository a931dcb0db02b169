"""Our calls are Feishu's: the vendor's SDK makes the same requests, and parses all of the fake's responses."""

import io
import json
import subprocess
from urllib.parse import unquote

import pytest

from tests.fakes.feishu import FakeFeishu
from tests.fakes.feishu.media import PNG, VOICE
from tests.fakes.feishu.state import GENERAL, PEOPLE, TENANT
from tests.simulation import Clock
from threadcrew.domain.messages.message import Address
from threadcrew.domain.messages.posts import Answer, Post, Status
from threadcrew.platforms import fetched_tokens
from threadcrew.platforms.contract import Home, Part, Upload
from threadcrew.platforms.feishu.outbound import FeishuOutbound
from threadcrew_infra.application import APPLICATION

PYTHON = APPLICATION / ".venv-lark/bin/python"
SCRIPT = APPLICATION / "tests/fakes/feishu/vendors_client.py"


def make_every_call(feishu, request):
    outbound = FeishuOutbound(*feishu.app, Home(None, None, feishu.clock, feishu.clock.sleep))
    room, words = Address("feishu", TENANT, GENERAL), Part("你好", buttons=(("Run", "yes:1"),))
    in_room = Post("1", "", room, "", Answer("writer", ()), created_at=feishu.clock())
    in_thread = in_room.replace(address=room.replace(thread=request), request_id=request)
    outbound.send(in_room, words)
    outbound.send(in_room.replace(address=room.replace(room=f"@{PEOPLE['bob']}")), words)
    posted = outbound.send(in_thread, words).id
    outbound.edit(in_thread, posted, Part("再见"))
    outbound.delete(in_thread, posted)
    outbound.add_reaction(in_thread, Status.DONE)
    outbound.remove_reaction(in_thread, Status.DONE)
    for name, media_type, content in (("a.png", "image/png", PNG), ("a.ogg", "audio/ogg", VOICE)):
        outbound.upload(in_thread.replace(id=name), Upload(name, media_type, len(content), io.BytesIO(content)))
    group = outbound.open_room(in_room.replace(id="2"), "Topic")
    outbound.invite(group, PEOPLE["bob"])
    outbound.close_room(group)


def received_by(feishu):
    """A fake's ids depend only on the order of its calls, so two fakes can be compared."""
    return [
        (each.method, unquote(each.path), each.headers.get("authorization"), each.fields) for each in feishu.requests
    ]


@pytest.mark.skipif(not PYTHON.exists(), reason="needs `make .venv-lark/ready`")
def test_the_sdk_makes_the_same_requests_and_knows_every_field_of_the_responses(monkeypatch):
    monkeypatch.setattr(fetched_tokens, "_tokens", {})
    with FakeFeishu(Clock()) as ours, FakeFeishu(Clock()) as theirs:
        (request,) = {each.say("hello").id for each in (ours, theirs)}
        make_every_call(ours, request)
        given = theirs.config | {"request": request, "chat": GENERAL, "person": PEOPLE["bob"]}
        given |= {"image": PNG.hex(), "voice": VOICE.hex()}
        given |= {
            f"{key}s": [each.fields[key] for each in ours.requests if key in each.fields] for key in ("content", "uuid")
        }
        theirs.clock = lambda: ours.clock.sleep(1) or ours.clock()  # the SDK does not keep to the rate limit
        ran = subprocess.run([PYTHON, "-I", SCRIPT], input=json.dumps(given), capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert received_by(ours) == received_by(theirs)
    sent, parsed = zip(*json.loads(ran.stdout.splitlines()[-1]), strict=True)
    assert parsed == sent
