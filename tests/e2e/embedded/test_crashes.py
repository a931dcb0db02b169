"""The embedded engine through a kill, Ctrl-C, a full disk and the death of one of its parts."""

import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.documents import pdf
from tests.fakes.chat import Sent
from tests.fakes.models import Gate
from tests.stack import Stack, until


def in_a_slow_call(stack, chat):
    stack.model.queue("concierge", gate := Gate())
    said = stack.tell(chat, "second")
    assert gate.reached.wait(90)
    return said


def test_a_kill_loses_and_doubles_nothing_and_work_resumes_without_waiting_for_a_lease(alone):
    alone.config["limits"]["lease_s"] = 3600
    alone.start()
    first = alone.tell(alone.slack, "first")
    assert alone.outcome(alone.slack, first) == "done"
    assert alone.run("people", "remove", "slack:U0BOB").returncode == 0
    second = in_a_slow_call(alone, alone.slack)

    alone.kill()
    alone.start()
    for again in (first, second):
        alone.deliver(alone.slack, again)

    assert alone.outcome(alone.slack, second) == "done"
    assert [alone.slack.texts(each) for each in (first, second)] == [
        [f"concierge answers: {n}"] for n in ("first", "second")
    ]
    assert "removed" in alone.run("people", "list").stdout


def test_a_command_says_that_a_killed_stack_does_not_answer(alone):
    alone.start()
    alone.kill()
    for command in ("tasks list", "ask hello"):
        ran = alone.run(*command.split(), stdin=subprocess.DEVNULL)
        assert (ran.returncode, len(ran.stderr.splitlines())) == (2, 1), ran.stderr


def test_ctrl_c_in_a_slow_call_ends_it_and_the_next_start_answers(alone):
    alone.start()
    said = in_a_slow_call(alone, alone.telegram)
    alone.process.send_signal(signal.SIGINT)
    assert alone.process.wait(30) == 0
    alone.stop()
    alone.start()
    assert (alone.outcome(alone.telegram, said), alone.telegram.texts(said)) == ("done", ["concierge answers: second"])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit another process")
def test_a_write_that_fails_gives_503_and_says_why_and_nothing_acknowledged_is_lost(alone):
    alone.config["limits"]["lease_s"] = 3
    alone.start(stderr=subprocess.PIPE)
    alone.model.queue("concierge", gate := Gate())
    taken, refused = alone.tell(alone.slack, "taken"), alone.slack.say("refused", "bob")
    assert gate.reached.wait(90)

    psutil.Process(alone.process.pid).rlimit(resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    assert alone.request(*alone.slack.webhook(refused.body))[0] == 503
    assert next(line for line in alone.process.stderr if b"not stored" in line).endswith(b"disk I/O error)\n")
    gate.opened.set()
    psutil.Process(alone.process.pid).rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)

    alone.deliver(alone.slack, refused)
    assert [alone.outcome(alone.slack, each, sweeping=True) for each in (taken, refused)] == ["done", "done"]
    assert [len(alone.slack.texts(each)) for each in (taken, refused)] == [1, 1]


def test_when_a_thread_dies_the_process_ends_with_an_error(alone):
    sabotage = "import sys, threadcrew.app.deliver as d; d.flush_outbox = lambda *_: sys.exit()"
    alone.command = [sys.executable, "-c", f"{sabotage}; from threadcrew_infra.cli import main; main()"]
    alone.start(stderr=subprocess.PIPE)
    alone.tell(alone.slack, "hello")
    assert alone.process.wait(90) == 2
    assert b"Its deliver thread has died (SystemExit)" in alone.process.stderr.read()


def test_when_a_converter_dies_only_its_file_fails(alone):
    alone.start()
    files = [Sent("long.pdf", pdf([["word 12 " * 12] * 60] * 1_500)), Sent("notes.txt", b"THE-NOTES")]
    said, process = alone.tell(alone.slack, "read them", files=files), psutil.Process(alone.process.pid)
    child = until(
        lambda: [each for each in process.children() if "documents.child" in " ".join(each.cmdline())], every=0.005
    )[0]
    assert child.environ().keys() <= {"LD_LIBRARY_PATH"}
    child.kill()
    assert alone.outcome(alone.slack, said) == "done"
    assert "THE-NOTES" in alone.model.calls[-1].user


def test_a_slow_model_holds_up_only_its_own_conversations(alone):
    alone.start()
    alone.model.queue("writer", *(gates := [Gate() for _ in range(40)]))
    for number, _ in enumerate(gates):
        alone.tell(alone.slack, f"@writer number {number}")
    assert all(gate.reached.wait(90) for gate in gates)
    assert alone.outcome(alone.slack, alone.tell(alone.slack, "hello")) == "done"
    for gate in gates:
        gate.opened.set()


def test_a_slow_platform_holds_up_no_other(alone, monkeypatch):
    alone.start()
    gate, respond = Gate(), alone.telegram.respond

    def hanging(request):
        gate.reached.set()
        gate.opened.wait(90)
        return respond(request)

    monkeypatch.setattr(alone.telegram, "respond", hanging)
    held = alone.tell(alone.telegram, "hello")
    assert gate.reached.wait(90)
    assert alone.outcome(alone.slack, alone.tell(alone.slack, "hello")) == "done"
    gate.opened.set()
    assert alone.outcome(alone.telegram, held) == "done"


def test_the_emulated_stack_ends_with_an_error_when_an_emulator_dies(tmp_path):
    with Stack(tmp_path, "emulated") as stack:
        stack.start(stderr=subprocess.PIPE)
        next(each for each in psutil.Process(stack.process.pid).children() if each.cmdline()[-1] == "moto").kill()
        assert (stack.process.wait(90), b"The emulator moto has ended" in stack.process.stderr.read()) == (2, True)


def test_one_persons_slow_look_ups_hold_up_nobody_elses_webhook(alone, monkeypatch):
    alone.start()
    hanging, gate, respond = [], Gate(), alone.slack.respond

    def slow_for_bob(request):
        if "U0BOB" in repr(request.fields):
            hanging.append(request)
            gate.opened.wait(90)
        return respond(request)

    monkeypatch.setattr(alone.slack, "respond", slow_for_bob)
    with ThreadPoolExecutor(40) as threads:
        for _ in range(40):
            threads.submit(alone.request, *alone.slack.webhook(alone.slack.say("hello", "bob").body))
        until(lambda: len(hanging) >= 30)
        assert alone.request(*alone.slack.webhook(alone.slack.say("hello").body))[0] == 200
        gate.opened.set()


def test_under_nohup_a_hang_up_does_not_end_it(alone):
    alone.start(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    alone.process.send_signal(signal.SIGHUP)
    assert alone.run("ask", "hello").returncode == 0
