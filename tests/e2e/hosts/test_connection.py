"""The host's program and a stack, when either of them or the line between them fails."""

import json
import stat

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.crews import question
from tests.fakes import models, slack, telegram
from tests.fakes.server import Webhook
from tests.machine import Machine, executed
from tests.stack import Stack, is_alive, on_both_engines, on_the_emulators, until

WAIT = "do echo $$ > shell; echo ran >> runs; until [ -e go ]; do sleep 0.05; done"


@on_both_engines
@pytest.mark.parametrize("launch", [executed])
def test_from_pairing_to_removal(stack, machine, answer):
    said = stack.tell(stack.slack, f"@coder do echo hello {slack.TOKEN}")
    until(lambda: "laptop, which is offline" in "".join(stack.slack.texts(said)))
    assert machine.status()["state"] == "not running"
    machine.start()
    assert answer(said).startswith("hello")
    assert machine.status()["state"] == "connected"
    (listed,) = json.loads(stack.run("hosts", "list", "--json").stdout)["hosts"]
    assert (listed["state"], listed["bots"]["coder"]["approvals"]) == ("connected", 1)
    assert stat.S_IMODE((machine.home / "identity.json").stat().st_mode) == 0o600

    seen = [machine.line.heard, *(path.read_bytes() for path in machine.folder.rglob("*") if path.is_file())]
    secrets = (slack.TOKEN, slack.SECRET, telegram.TOKEN, telegram.SECRET, models.KEY)
    assert b'"synced"' in machine.line.heard
    assert not [secret for secret in secrets for text in seen if secret.encode() in text]

    assert stack.run("hosts", "remove", "laptop").returncode == 0
    assert machine.process.wait(60) == 2
    assert "was removed from it. Pair it again" in machine.log


@on_the_emulators
def test_the_port_takes_no_socket_and_no_transfer_without_its_signature(stack):
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://127.0.0.1:{stack.port}/hosts/v1/socket", additional_headers={"Authorization": "Bearer x"})
    key, url = f"transfers/laptop/{'0' * 32}", f"{stack.url}/hosts/v1/transfers"
    stack.aws["s3"].put_object(Bucket=stack.resources["Bucket"], Key=key, Body=b"private")
    assert httpx.post(url, data={"key": key}, files={"file": b"x"}).status_code == 403
    assert httpx.get(f"{url}/{key}").status_code == 403
    assert httpx.get(f"{url}/records/x").status_code == 404


def test_a_step_goes_on_across_a_reconnect_and_a_new_signing_key(stack, machine, answer):
    machine.start()
    said = stack.tell(stack.slack, f"@coder {WAIT}")
    machine.pid_in("shell")
    assert stack.run("hosts", "rotate-key").returncode == 0
    machine.line.cut()
    (machine.work / "go").touch()
    assert (answer(said), (machine.work / "runs").read_text()) == ("finished", "ran\n")
    assert machine.log.count("Connected") == 2


def test_a_host_killed_before_the_claim_runs_the_step_once_when_it_is_back(stack, machine, answer):
    machine.start()
    machine.line.dead.add("down")
    said = stack.tell(stack.slack, "@coder do echo ran >> runs")
    until(lambda: stack.deployment.store.hosts.mailbox("laptop"))
    machine.stop(kill=True)
    machine.line.dead.clear()
    machine.start()
    assert (answer(said), (machine.work / "runs").read_text()) == ("finished", "ran\n")


@pytest.mark.parametrize("kill", [True, False])
def test_a_host_ended_in_mid_step_leaves_no_process_and_no_step_directory_and_the_task_pauses(
    stack, machine, answer, kill
):
    machine.start()
    said = stack.tell(stack.slack, f"@coder {WAIT}", room=f"C0KILL{kill:d}")
    shell = machine.pid_in("shell")
    assert machine.stop(kill=kill) == (-9 if kill else 0)
    assert any(machine.work.glob(".threadcrew-*")) == kill
    machine.start()
    assert not any(machine.work.glob(".threadcrew-*"))
    assert "interrupted on the host laptop. coder may already have acted" in answer(said)
    assert (is_alive(shell), (machine.work / "runs").read_text()) == (False, "ran\n")

    (machine.work / "go").touch()
    stack.tell(stack.slack, "continue", after=said)
    until(lambda: stack.slack.statuses(said)[-1] == "done")
    assert (machine.work / "runs").read_text() == "ran\nran\n"


@pytest.mark.parametrize("lost", ["up", "down"])
def test_a_host_killed_before_its_result_is_acknowledged_has_it_posted_once(stack, machine, answer, lost):
    machine.start()
    said = stack.tell(stack.slack, f"@coder {WAIT}")
    machine.pid_in("shell")
    until(lambda: any(post.is_status for post in stack.slack.posts if post.place == said.place))  # and then it is quiet
    machine.line.dead.add(lost)
    (machine.work / "go").touch()
    until(lambda: machine.journal[0].get("outcome"))
    if lost == "down":
        answer(said)
    machine.stop(kill=True)
    assert machine.status()["steps"][0]["state"] == "finished, not yet sent"
    machine.line.dead.clear()
    machine.start()
    until(lambda: not any(machine.home.glob("journal/*.json")))
    assert answer(said) == "finished"
    assert (stack.slack.texts(said).count("finished"), (machine.work / "runs").read_text()) == (1, "ran\n")


@on_both_engines
def test_a_large_request_and_a_megabyte_of_result_travel_through_the_bucket(stack, machine, answer):
    machine.start()
    said = stack.tell(stack.slack, f"@coder {'数' * 15_000}\ndo seq 100000 260000")
    assert answer(said)
    assert "数" * 15_000 in (machine.folder / "last-prompt").read_text()
    place, _, text = stack.slack.files[-1]
    assert (place, len(text) > 1_000_000) == (said.place, True)
    assert text.decode().split() == [*map(str, range(100_000, 260_001)), "finished"]


@on_both_engines
def test_a_sleeping_host_is_woken_and_its_approval_outlives_a_restart_of_the_stack(tmp_path, engine, launch):
    with Stack(tmp_path, engine, lease_s=3) as stack, Webhook() as webhook:
        stack.config["hosts"] = {"laptop": {"wake": "webhook", "url": webhook.url, "secret": "s3cret"}}
        stack.start()
        with Machine(stack, tmp_path / "machine", launch=launch) as machine:
            said = stack.tell(stack.slack, "@coder ask echo ran >> runs")
            assert until(lambda: webhook.requests)[0].fields == {"host": "laptop", "action": "wake"}
            machine.start()
            post = until(lambda: question(stack.slack, said))
            until(lambda: stack.slack.statuses(said)[-1] == "asking")
            stack.stop()
            stack.start()
            stack.deliver(stack.slack, stack.slack.press(post, post.buttons["Approve"]))
            until(lambda: stack.sweep() or stack.slack.statuses(said)[-1] == "done", every=0.5)
            assert (stack.slack.texts(said)[-1], (machine.work / "runs").read_text()) == ("finished", "ran\n")
