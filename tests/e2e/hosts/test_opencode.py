"""OpenCode itself, against a scripted model."""

import base64

import pytest

from tests.fakes.agents_model import PAPER, PHOTO
from tests.opencode import OFFLINE, OPENCODE, settings
from tests.stack import is_alive, until


@pytest.fixture(autouse=True)
def _opencode(machine, model):
    if OPENCODE is None:
        pytest.skip("opencode is not on the path")
    (machine.work / "opencode.json").write_text(settings(model))
    machine.environment |= OFFLINE
    machine.bots["coder"]["command"] = [OPENCODE, "acp"]
    machine.start()


def test_opencode_from_a_mention_through_an_approval_to_a_changed_file_and_a_follow_up(stack, machine, press, answer):
    said = stack.tell(stack.slack, "@coder run touch approved.txt")
    post = press(said, "Approve")
    assert (post.code, "THE-REASON" in post.text, str(machine.work) in post.text) == (
        ["touch approved.txt"],
        True,
        True,
    )
    assert (answer(said), (machine.work / "approved.txt").exists()) == ("I ran it.", True)

    machine.stop()
    machine.start()
    edit = stack.tell(stack.slack, "write approved.txt", after=said)
    assert "+THE-CONTENT" in press(edit, "Approve").code[0]
    assert (answer(edit), (machine.work / "approved.txt").read_text()) == ("I ran it.", "THE-CONTENT\n")
    assert answer("and now", after=said) == "I have seen: run touch approved.txt, write approved.txt, and now"
    assert "WARNING" not in machine.log


def test_opencode_shows_its_model_an_image_and_a_pdf_without_asking(model, answer):
    assert answer("@coder read", files=[PHOTO, PAPER]) == "I ran it."
    for file in (PHOTO, PAPER):
        assert [request for request in model.requests if base64.b64encode(file.content) in request.raw]


def test_opencode_through_a_denial(stack, machine, press, answer):
    press(said := stack.tell(stack.slack, "@coder run touch denied.txt"), "Deny")
    assert "was not permitted" in answer(said)
    assert (stack.slack.statuses(said)[-1], (machine.work / "denied.txt").exists()) == ("done", False)


def test_opencode_through_a_stop(stack, machine, press):
    press(said := stack.tell(stack.slack, "@coder run echo $$ | tee shell; sleep 600"), "Approve")
    shell = machine.pid_in("shell")
    stack.tell(stack.slack, "stop", after=said)
    until(lambda: not is_alive(shell) and not any(machine.home.glob("journal/*.json")))
    assert stack.slack.statuses(said)[-1] == "stopped"
