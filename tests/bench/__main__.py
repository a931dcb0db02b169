"""`make bench`: prints each figure beside its target, and fails on a miss. `docs/performance.md` has the results.

This module holds the part `speed`, which runs on the emulated stack:

- Mention to answer runs from sending a signed Slack webhook to the post's arrival at the fake, with an instant model.
  The baseline in `bare/` runs on the same emulators: a webhook, one transaction, three empty Lambda tasks, one task
  token, one queue message and one post. Each of its functions prints a line, as ours do, since ministack waits 50 ms
  for the output of one that prints nothing.
- A step on a host uses the host's `openai` runtime, and the same model as the bot in Lambda. The idle host's memory is
  its resident size after an `openai` step and an `acp` step.
- `cold_start.py` describes the cold start.
- Planning uses Chinese cards of about 150 characters. Above 10 bots, the planner fetches cards once.
- A function's memory is its largest worker's peak resident size, after Slack, Telegram and all three model providers
  have been used.
"""

import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import psutil

from tests.applying import apply
from tests.bench import costs, documents, embedded, files, memory, peers, quotas, scale, summary, tables, waits, web
from tests.bench.cold import mention
from tests.bench.features import growth
from tests.bench.knowledge import speed as knowledge
from tests.bench.rounds import ROUNDS, WARM_UP, in_turns
from tests.fakes.models import KEY, Use
from tests.fakes.slack import SECRET, TOKEN
from tests.machine import Machine
from tests.stack import Stack, until
from threadcrew_infra.application import APPLICATION
from threadcrew_infra.config.schema import Config
from threadcrew_infra.emulated.deployer import deploy
from threadcrew_infra.emulated.emulators import REGION, ROOT_KEY

HERE = Path(__file__).parent
COLD_ROUNDS, PLANNING_ROUNDS = 45, 7


def mention_to_answer(stack, bare):
    slack, api = stack.slack, f"{stack.aws.url}/_aws/execute-api/{stack.resources['HttpApi']}/$default"

    def timed(said, url, **request):
        before, started = len(slack.posts), time.perf_counter()
        stack.http.post(url, **request).raise_for_status()
        until(lambda: len(slack.posts) > before)
        assert slack.posts[before].place == said.place
        return slack.posts[before].at - started

    def ours():
        path, headers, body = slack.webhook((said := slack.say("What is new?")).body)
        return timed(said, api + path, headers=headers | {"content-type": "application/json"}, content=body)

    def bare_path():
        said = slack.say("What is new?")
        post = {
            "url": f"{slack.url}/api/chat.postMessage",
            "headers": {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"},
            "fields": {"channel": said.place.room, "thread_ts": said.place.thread, "text": "An answer."},
        }
        return timed(said, f"{bare.api_url}/webhook", json={"post": post, "log": True})

    contenders = {"ours": ours, "bare": bare_path}
    in_turns(WARM_UP, **contenders)
    return in_turns(ROUNDS, **contenders)


def cold_start(stack, bare):
    for folder in ("layers/core", "functions"):  # pip has compiled the libraries
        compileall.compile_dir(APPLICATION / folder, quiet=1)
    ingress = stack.aws["lambda"].get_function_configuration(FunctionName=stack.resources["IngressFunction"])
    environment = ingress["Environment"]["Variables"] | {
        "PYTHONPATH": str(APPLICATION / "functions/ingress"),
        "AWS_ACCESS_KEY_ID": ROOT_KEY[0],
        "AWS_SECRET_ACCESS_KEY": ROOT_KEY[1],
        "AWS_DEFAULT_REGION": REGION,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_ENDPOINT_URL": stack.aws.url,
        "AWS_ENDPOINT_URL_SFN": stack.aws.step_functions_url,
        "LAZY_FUNCTION": bare.resources["IdleFunction"],
        "API_URL": stack.config["slack"]["api_url"],
        "TOKEN": TOKEN,
        "SECRET": SECRET,
    }

    def timed(program):
        path, headers, body = stack.slack.webhook((said := stack.slack.say("What is new?")).body)
        event = {
            "routeKey": f"POST {path}",
            "requestContext": {"http": {"method": "POST"}},
            "headers": headers | {"content-type": "application/json"},
            "body": body.decode(),
            "isBase64Encoded": False,
        }
        command = [sys.executable, HERE / "cold_start.py", program, json.dumps(event)]
        seconds = float(subprocess.check_output(command, env=environment).splitlines()[-1])
        assert program == "bolt" or stack.outcome(stack.slack, said) == "done"
        return seconds

    return in_turns(COLD_ROUNDS, ours=lambda: timed("threadcrew"), bolt=lambda: timed("bolt"))


def on_a_host(stack):
    """Seconds from a mention to its answer, on a host and in Lambda, and the host's memory in MB once it is idle."""
    with redirect_stdout(None), Machine(stack, stack.folder / "machine", direct=True) as machine:  # it prints its log
        machine.bots["coder"] = {
            "runtime": "openai",
            "base_url": f"{stack.models.url}/v1",
            "model": "m",
            "api_key": KEY,
        }
        machine.start()

        def timed(bot):
            started, said = time.perf_counter(), stack.tell(stack.slack, f"@{bot} What is new?")
            assert stack.outcome(stack.slack, said) == "done"
            return stack.slack.posts[-1].at - started

        contenders = {"host": lambda: timed("coder"), "lambda": lambda: timed("writer")}
        in_turns(WARM_UP, **contenders, agent=lambda: timed("tester"))
        return in_turns(ROUNDS, **contenders), psutil.Process(machine.process.pid).memory_info().rss / 2**20


def planning(stack, bots):
    """Seconds from a mention to its plan with an instant model, and the size of the planner's largest request."""
    card = "负责收集某个主题的事实、数据和来源，核对出处，指出尚不确定的地方，并整理成便于同事继续使用的笔记。" * 3
    written = json.dumps(stack.config | {"bots": {f"specialist-{n}": {"card": card} for n in range(bots)}})
    config = Config.model_validate(json.loads(written, parse_int=str))
    with stack.owner.logging():
        apply(config, (stack.url, stack.preview_url), stack.deployment, stack.owner.write_secret)
    steps = [{"bot": f"specialist-{n}", "duty": "Do your part."} for n in range(3)]

    def timed():
        stack.model.queue("concierge", Use("ask_planner"))
        fetch = Use("planned", kind="need_cards", cards=[f"specialist-{n}" for n in range(100)])
        stack.model.queue("planner", *[fetch] * (bots > 10), Use("planned", kind="crew", goal="A report.", steps=steps))
        started, said = time.perf_counter(), stack.tell(stack.slack, "Write the report.")
        assert stack.outcome(stack.slack, said) == "asking"
        return stack.slack.posts[-1].at - started

    return in_turns(PLANNING_ROUNDS, plan=timed)["plan"], stack.model.last("planner").size


def measure(stack):
    """Rows of a name, a figure, the target that it must not pass (if any), and a remark."""
    bare = deploy(stack.aws, HERE / "bare", "bare")
    warm = mention_to_answer(stack, bare)
    ms = {name: f"{seconds * 1000:.0f} ms" for name, seconds in warm.items()}
    yield "mention to answer ÷ bare path that logs", warm["ours"] / warm["bare"], 1.5, f"{ms['ours']} ÷ {ms['bare']}"
    yield "model request, KB", stack.model.calls[0].size / 1000, 8, "a plain question"
    step, idle_mb = on_a_host(stack)
    ms = {name: f"{seconds * 1000:.0f} ms" for name, seconds in step.items()}
    yield "step on a host ÷ in Lambda", step["host"] / step["lambda"], 1.5, f"{ms['host']} ÷ {ms['lambda']}"
    yield "idle host's memory, MB", idle_mb, 100, "after steps of the openai and acp runtimes"
    cold = cold_start(stack, bare)
    yield "cold start ÷ Bolt's", cold["ours"] / cold["bolt"], 0.9, f"{cold['ours']:.3f} s ÷ {cold['bolt']:.3f} s"
    for provider in ("anthropic", "bedrock"):
        assert stack.outcome(stack.telegram, stack.tell(stack.telegram, f"@{provider} hello")) == "done"
    for bots in (10, 100, 1000):
        seconds, size = planning(stack, bots)
        yield f"planner's request, {bots} bots, KB", size / 1000, 100, f"mention to plan {seconds * 1000:.0f} ms"
    yield "ingress memory, MB", memory.peak(stack, "Ingress"), 128, "Slack and Telegram"
    yield "model memory, MB", memory.peak(stack, "Model"), 512, "all three providers"


def speed(folder):
    with Stack(folder, "emulated") as stack:
        stack.start()
        yield from measure(stack)


PARTS = {"speed": speed, "peers": peers.measure, "files": files.measure, "web": web.measure, "costs": costs.measure}
PARTS |= {"scale": scale.measure, "quotas": quotas.measure, "documents": documents.measure}
PARTS |= {"tables": tables.measure, "summary": summary.measure}
PARTS |= {"embedded": embedded.beside_the_emulators, "burst": embedded.burst, "million": embedded.million}
PARTS |= {"knowledge": knowledge.measure, "waits": waits.measure, "features": growth.measure, "cold": mention.measure}


def main(*parts):
    missed = False
    for part in parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            for name, figure, target, remark in PARTS[part](Path(folder)):
                miss = target is not None and figure > target
                verdict = "" if target is None else f"target {target:<4} {'MISSED' if miss else 'ok'}"
                print(f"{name:<34}{figure:>8.2f}  {verdict:<20}{remark}", flush=True)
                missed |= miss
    return missed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
