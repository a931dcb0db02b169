"""Estimates a wholly cold mention in Slack to its answer, in this checkout and in release 0.1.0, for each provider.

Both are built as for deployment, which needs the SAM CLI, Python 3.13 and the runtime client of `make artifacts`. Each
runs on emulators of its own, which decide what is invoked. Before a mention, every function's process is ended.

- The time is the processor time of every invocation that is asked for before the answer is posted, from the start of
  its interpreter, divided by the function's share of a core. Invocations that overlap are added up all the same.
- Lambda is said to give initialisation a whole core, which AWS does not promise. The target is held without that.
- The cost is that of a cold answer for which the model takes ten seconds: `costs.py`'s prices for the calls and state
  transitions of such an answer, for the functions' time, and for their memory while they wait: for the model, for an
  assumed 200 ms for each call to Slack, and, at the largest function's size, 10 ms for each call to AWS.

Lambda's own start, fetching the code, TLS and the network are left out of both, and this processor is not Lambda's.
"""

import json
import os
import platform
import time
from collections import Counter, defaultdict
from contextlib import ExitStack
from statistics import median
from unittest.mock import patch

from tests.artifacts.runtime import PYTHON
from tests.bench import costs
from tests.bench.cold.built_functions import BuiltFunctions
from tests.bench.rounds import QUIET_S
from tests.first_release import RELEASE, OldStack, extract_command
from tests.simulation import BOTS
from tests.stack import COMMAND, Stack, until
from threadcrew_infra.application import APPLICATION
from threadcrew_infra.cloud import sam_build
from threadcrew_infra.emulated.emulators import Emulators
from threadcrew_infra.state import EMULATED

PROVIDERS, ROUNDS, WAIT_S = ("openai", "anthropic", "bedrock"), 7, 10
SLACK_CALL_S, AWS_CALL_S = 0.2, 0.01


class Release(ExitStack):
    """A release's emulated stack, whose functions are the built ones."""

    def __init__(self, source, folder):
        super().__init__()
        folder.mkdir()
        self.functions = self.enter_context(BuiltFunctions(_built(source, folder / "sam"), folder))
        path = [self.functions.hook, *(source / each for each in ("layers/core", "infra", "host"))]
        command = ["env", "PYTHONPATH=" + os.pathsep.join(map(str, path)), *COMMAND]
        stack = Stack(folder, "emulated", command) if source == APPLICATION else OldStack(folder, command)
        self.stack = self.enter_context(stack)
        self._configure(PROVIDERS[0])
        stack.start()

    def use(self, provider):
        self._configure(provider)
        applied = self.stack.run("apply", "--yes")
        assert applied.returncode == 0, applied.stderr
        self._settle()

    def mention(self):
        """Returns the invocations of a cold mention that came before its answer, and all of them."""
        self.functions.cool()
        stack, slack = self.stack, self.stack.slack
        said = slack.say("@writer What is new?")
        assert stack.request(*slack.webhook(said.body))[0] == 200
        assert stack.outcome(slack, said) == "done", (slack.texts(said), stack.models.refusals)
        self._settle()
        invocations = self.functions.invocations
        return [each for each in invocations if each.asked_at < slack.posts[-1].at], invocations

    def slow_answer(self):
        """Returns what an answer uses if its model takes `WAIT_S`, apart from the functions' processor time."""
        (home := self.stack.state.path / EMULATED / "tmp").mkdir(parents=True, exist_ok=True)
        (home / "calls.jsonl").write_text("")
        self.stack.model.queue("writer", lambda _: time.sleep(WAIT_S) or "An answer.")
        before, slack_calls = self._transitions(), len(self.stack.slack.calls)
        with patch.multiple(self.functions, extra_path=[costs.HERE / "meter"], home=home):
            _, invocations = self.mention()
        used, megabytes = costs.Meter(self.stack).calls(), self.functions.megabytes
        waiting = (
            WAIT_S * megabytes("ModelFunction")
            + SLACK_CALL_S * (len(self.stack.slack.calls) - slack_calls) * megabytes("DeliverFunction")
            + AWS_CALL_S * used["aws_calls"] * max(each.megabytes for each in invocations)
        ) / 1024
        assert used["write_units"]
        used.update(http_requests=1, lambda_requests=len(invocations), lambda_gb_seconds=waiting)
        return used + Counter(transitions=self._transitions() - before)

    def _configure(self, provider):
        known = ("provider", "name", "base_url", "api_key", "region")
        model = {key: value for key, value in self.stack.models.config(provider).items() if key in known}
        model["max_tokens"] = 4096  # without it, the first release asks for more than the fake Bedrock's quota
        self.stack.config = {"models": {"default": model}, "bots": BOTS, "slack": self.stack.slack.config}
        (self.stack.folder / "threadcrew.yaml").write_text(json.dumps(self.stack.config))

    def _settle(self):
        def is_quiet():
            count = len(self.functions.invocations)
            time.sleep(2 * QUIET_S)
            return not self.functions.busy and count == len(self.functions.invocations)

        until(is_quiet)

    def _transitions(self):
        addresses = self.stack.state.addresses()
        machines = Emulators(addresses["aws"], addresses["step_functions"])["stepfunctions"]
        (machine,) = machines.list_state_machines()["stateMachines"]
        return costs.transitions(machines, machine["stateMachineArn"])


def _built(source, into):
    tools = os.pathsep.join([str(APPLICATION / ".venv-sam/bin"), str(PYTHON.resolve().parent), os.environ["PATH"]])
    with patch.dict(os.environ, PATH=tools):
        return sam_build.build(source, into, platform.machine().replace("aarch64", "arm64")).parent


def _seconds(rounds, **how):
    return median(sum(each.seconds(**how) for each in path) for path, _ in rounds)


def _dollars(rounds, used):
    gb_seconds = median(sum(each.seconds() * each.megabytes / 1024 for each in all_) for _, all_ in rounds)
    return 1000 * costs.dollars(used + Counter(lambda_gb_seconds=gb_seconds))


def _by_function(rounds):
    times = defaultdict(lambda: [0] * len(rounds))
    for number, (path, _) in enumerate(rounds):
        for each in path:
            times[f"{each.function.removesuffix('Function').lower()} at {each.megabytes} MB"][number] += (
                each.init_s + each.handler_s
            )
    return ", ".join(f"{name} {median(seconds):.2f}" for name, seconds in times.items())


def measure(folder):
    extract_command(folder / "source")
    with Release(APPLICATION, folder / "new") as new, Release(folder / "source", folder / "old") as old:
        for provider in PROVIDERS:
            for release in (new, old):
                release.use(provider)
            used = [release.slow_answer() for release in (new, old)]  # which also reads the builds into memory
            rounds = list(zip(*((new.mention(), old.mention()) for _ in range(ROUNDS)), strict=True))
            now, then = map(_seconds, rounds)
            yield f"cold mention ÷ {RELEASE}, {provider}", now / then, 0.5, f"{now:.2f} s ÷ {then:.2f} s"
            now, then = (_seconds(each, init_has_a_core=True) for each in rounds)
            yield "  if initialisation has a core", now / then, None, f"{now:.2f} s ÷ {then:.2f} s"
            now, then = map(_dollars, rounds, used)
            transitions = " ÷ ".join(str(each["transitions"]) for each in used)
            yield (
                f"  its cost, with a {WAIT_S} s model",
                now / then,
                1,
                f"${now:.3f} ÷ ${then:.3f} for 1,000, with {transitions} transitions",
            )
            for name, each in zip(("now", RELEASE), rounds, strict=True):
                seconds = median(sum(one.init_s + one.handler_s for one in path) for path, _ in each)
                yield f"  processor time {name}, s", seconds, None, _by_function(each)
