"""Our frames and our fake socket are Feishu's: the vendor's SDK reads and writes the one, and works on the other."""

import json
import subprocess

import pytest

from tests.behaviour.platforms.feishu.test_vendors_client import PYTHON
from tests.fakes.chat import Shown
from tests.fakes.feishu.long_connection import LongConnectionFeishu
from tests.stack import until
from threadcrew_infra.application import APPLICATION
from threadcrew_infra.listeners.feishu.frames import DATA, Frame

SCRIPT = APPLICATION / "tests/fakes/feishu/vendors_socket.py"
HEADERS, TEXT = {"type": "event", "名": "值" * 200}, "你好" * 10_000
FRAMES = Frame.ping(5), Frame(DATA, HEADERS, TEXT.encode(), ((1, 300), (2, 2**64 - 1), (3, 2**31 - 1), (9, b"log")))


@pytest.mark.skipif(not PYTHON.exists(), reason="needs `make .venv-lark/ready`")
def test_the_sdk_agrees_on_frames_and_its_client_pings_joins_and_acknowledges_on_the_fake():
    with LongConnectionFeishu() as feishu:
        given = json.dumps(feishu.config | {"frames": [each.encode().hex() for each in FRAMES]})
        with subprocess.Popen([PYTHON, "-I", SCRIPT, given], stdout=subprocess.PIPE, encoding="utf-8") as client:
            try:
                read = json.loads(client.stdout.readline())
                until(lambda: feishu.pings)
                said = feishu.push(feishu.say("你好", mention=False), pieces=3)
                assert json.loads(client.stdout.readline()) == {"text": "你好"}
                feishu.push(feishu.press(Shown(said.id, said.place, "", ""), "yes:1"))
                until(lambda: len(feishu.answers) == 2 or feishu.violations)
            finally:
                client.kill()
    assert [each[:-1] for each in read] == [
        [0, 0, 5, 0, "", {"type": "ping"}],
        [300, 2**64 - 1, 2**31 - 1, 1, TEXT, HEADERS],
    ]
    assert tuple(Frame.decode(bytes.fromhex(each[-1])) for each in read) == FRAMES
    assert feishu.answers == [(200, None), (200, {})]
