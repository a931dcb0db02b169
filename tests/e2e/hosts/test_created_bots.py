"""A bot's life on a host, from the wish to the deletion."""

from pathlib import Path

from tests.designs import about, create, design, will_design
from tests.machine import AGENT
from tests.stack import is_alive, until


def test_a_bot_is_made_on_a_host_and_deleted_with_its_running_agent_and_its_workspace(stack, machine, press, answer):
    machine.bots, machine.new_bots = {}, {"runtime": "acp", "command": AGENT, "folder": "~/work"}
    machine.start()
    will_design(stack.model, create(design("scout", host="laptop", trial="do echo PASSED | tee trial")))
    press(said := stack.tell(stack.slack, "THE-WISH", "olivia"), "Create", "olivia")
    assert "PASSED" in answer(said)
    (directory,), (listed,) = machine.work.iterdir(), machine.status()["created_bots"]
    assert (listed["bot"], listed["directory"]) == ("scout", str(directory))

    machine.stop()
    machine.start()
    stack.tell(stack.slack, "@scout do test -e trial && echo $$ > shell; sleep 600", "olivia")
    shell = machine.pid_in(f"{directory.name}/shell")
    will_design(stack.model, about("delete", "scout"))
    press(stack.tell(stack.slack, "delete it", "olivia"), "Delete", "olivia")
    until(lambda: "The workspace of scout is removed" in machine.log)
    assert (is_alive(shell), directory.exists(), list(machine.folder.glob("sessions/*"))) == (False, False, [])
    assert [Path(entry, "trial").read_text() for entry in machine.status()["trash"]] == ["PASSED\n"]
