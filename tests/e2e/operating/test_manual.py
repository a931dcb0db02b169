"""The command lines of the manual's blocks, taken from the pages and run as they are written."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from functools import wraps
from itertools import takewhile
from pathlib import Path

import pytest
import yaml

from tests.behaviour.features.builds.conftest import ask, chat, host, report  # noqa: F401
from tests.behaviour.features.builds.test_on_a_host import WRITES, delivered, order, program  # noqa: F401
from tests.behaviour.features.federation.peer_messages.test_peers_command import administered
from tests.behaviour.infra.folders import files_in, skill, write
from tests.e2e.operating.test_looking import link
from tests.fakes.models import BROKEN
from tests.fakes.telegram import USERNAME
from tests.forking import Forked
from tests.machine import AGENT, git
from tests.manual import PAGES, ROOT, commands, configurations, lines
from tests.network import Network
from tests.stack import Stack, until
from threadcrew.features.federation import transport
from threadcrew_infra.addresses import is_local
from threadcrew_infra.cloud.administration import AwsAdministration
from threadcrew_infra.commands import peers
from threadcrew_infra.operations import traces

RUN_ELSEWHERE = {
    "make test$|make build": ".ci/run",
    "make run$|threadcrew up --chat$": (
        "tests/e2e/test_lifecycle.py::test_make_run_has_a_wheel_run_the_example_outside_the_checkout"
    ),
    r"export ANTHROPIC_API_KEY=|curl \S+/hooks/alerts ": "tests/behaviour/infra/config/test_examples.py",
    r"threadcrew deploy( --listener-image \S+)?$": (
        "tests/e2e/operating/test_deploying.py::test_a_stacks_life_beside_another"
    ),
    "threadcrew connect mcp ": (
        "tests/e2e/test_connections.py::"
        "test_the_command_signs_the_team_in_and_no_token_reaches_a_prompt_log_host_or_export"
    ),
    r"threadcrew listen --stack \S+$": (
        "tests/e2e/operating/test_elsewhere.py::"
        "test_listen_serves_a_stack_until_it_is_stopped_and_keeps_its_folder_to_itself"
    ),
}
"""How a command begins, and what runs it, with names of its own. These take too long to be run twice."""

NOT_RUN = {
    r"pip install |python3 -m venv |\. ~/threadcrew/bin/activate|sudo apt-get ": "installs from a registry",
    r"cd ~/crew$|\. ~/crew/venv/bin/activate": "enters the folder of that installation",
    "docker |REGISTRY=|sam local invoke |export SAM_CLI_TELEMETRY=": "needs Docker",
    "aws |sam build$|sam deploy --guided$": "needs an AWS account",
    'rsync |echo "https://sites.example.com/': "publishes to the reader's own server",
}

FOLLOWED = set()
"""The pages that have a test below."""


def is_excused(line):
    return all(any(re.match(start, part) for start in RUN_ELSEWHERE | NOT_RUN) for part in commands(line.typed))


class Page:
    """Gives its lines in their order. A test says how each begins, and what to put for the placeholders."""

    def __init__(self, name):
        self.path = ROOT / name
        self.left = [line for line in lines(self.path) if not is_excused(line)]
        self.shown = ""
        """What the page shows as the last line's output."""

    def take(self, start, real=None):
        typed, self.shown = self.left.pop(0)
        assert typed.startswith(start)
        for placeholder, value in (real or {}).items():
            assert placeholder in typed
            typed = typed.replace(placeholder, value)
        return typed

    def configuration(self, *, of_hosts=False):
        """The first one."""
        return configurations(self.path, of_hosts=of_hosts)[0].content


def following(*names):
    """The test gets them as `pages`, or the only one as `page`, and fails if it leaves out a line."""
    FOLLOWED.update(ROOT / name for name in names)

    def decorate(test):
        @pytest.mark.parametrize("pages", [names], ids=["+".join(names)], indirect=True)
        @wraps(test)
        def followed(**fixtures):
            test(**fixtures)
            pages = fixtures.get("pages") or [fixtures["page"]]
            assert [line.typed for page in pages for line in page.left] == []

        return followed

    return decorate


@pytest.fixture
def pages(request):
    return [Page(name) for name in request.param]


@pytest.fixture
def page(pages):
    return pages[0]


@pytest.fixture(autouse=True)
def _home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))


def parsed(typed):
    """The variables that stand before `threadcrew`, and its arguments."""
    words = shlex.split(typed, comments=True)
    words = [re.sub(r"(^|=)~(?=/)", lambda found: found[1] + os.environ["HOME"], word) for word in words]
    variables = dict(word.split("=", 1) for word in takewhile("threadcrew".__ne__, words))
    return variables, words[len(variables) + 1 :]


@pytest.fixture
def threadcrew(in_process, monkeypatch):
    """Gives what a line prints, if it succeeds."""

    def threadcrew(typed):
        variables, arguments = parsed(typed)
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        ran = in_process(*arguments)
        assert ran.code == 0, ran.out + ran.err
        return ran.out

    return threadcrew


def shell(typed, **variables):
    for address in re.findall(r"https?://[^/\s\"']+", typed):
        assert is_local(address)
    environment = {name: os.environ[name] for name in ("HOME", "PATH")} | variables
    ran = subprocess.run(["sh", "-uc", typed], cwd=Path.home(), env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


@contextmanager
def agreeing(times):
    """A terminal at which someone answers yes, to this process and to its children."""
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"y\n" * times + b"\x04" * 9)  # a further question gets the end of input, and does not wait
    before = os.dup(0)
    os.dup2(terminal, 0)
    try:
        with os.fdopen(terminal) as stdin, pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "stdin", stdin)
            yield
    finally:
        os.dup2(before, 0)
        os.close(before)
        os.close(keyboard)


def test_every_line_is_run_or_excused():
    assert {page for page in PAGES if Page(page).left} == FOLLOWED


def test_every_excuse_is_needed_and_names_what_exists():
    typed = [part for page in PAGES for line in lines(page) for part in commands(line.typed)]
    starts = [start for excuse in RUN_ELSEWHERE | NOT_RUN for start in excuse.split("|")]
    assert [start for start in starts if not any(re.match(start, part) for part in typed)] == []
    for file, _, test in (name.partition("::") for name in RUN_ELSEWHERE.values()):
        assert (test and f"def {test}(") in (ROOT / file).read_text()


# First steps


@following("docs/first-steps.md")
def test_the_first_steps_lead_from_init_to_a_poet_and_a_telegram_link(page, threadcrew, tmp_path):
    _, poet, telegram = (yaml.safe_load(fence.content) for fence in configurations(page.path))
    threadcrew(page.take("threadcrew init"))
    config = Path("threadcrew.yaml")
    with Stack(tmp_path) as stack:

        def having_added(start, **sections):
            stack.config |= sections
            config.write_text(json.dumps(stack.config))
            with agreeing(1):
                return threadcrew(page.take(start))

        stack.config = yaml.safe_load(config.read_text())
        assert page.take("threadcrew up") == "threadcrew up"
        stack.start()
        assert threadcrew(page.take("threadcrew login")).startswith(f"{stack.url}/#/enter/")

        assert "Applied." in having_added("threadcrew apply", models={"default": stack.models.config("anthropic")})
        assert "model default" in threadcrew(page.take("threadcrew doctor"))

        assert "+ bots.poet" in having_added("threadcrew apply", bots=stack.config["bots"] | poet["bots"])
        assert "poet answers: the first snow" in threadcrew(page.take("threadcrew ask"))

        fake = {key: stack.telegram.config[key] for key in ("api_url", "bot_token")}
        assert "telegram token" in having_added("threadcrew connect", telegram=telegram["telegram"] | fake)
        assert f"{USERNAME}?start=" in threadcrew(page.take("threadcrew install"))


# The summary


@following("docs/summary.md")
@pytest.mark.usefixtures("beside_the_stack")
def test_the_summary_of_a_week_is_printed(page, threadcrew):
    assert "received" in threadcrew(page.take("threadcrew tasks summary")).lower()


# The API


@pytest.fixture
def token(stack):
    return (stack.folder / ".threadcrew/owner-token").read_text().strip()


@following("docs/api.md")
@pytest.mark.usefixtures("beside_the_stack")
def test_curl_asks_reads_the_answer_and_makes_a_bot(page, stack, token, threadcrew):
    def curl(typed):
        return json.loads(shell(f"{variables}\n{typed}"))

    variables = page.take("URL=", {"http://127.0.0.1:8720": stack.url, "$(cat .threadcrew/owner-token)": token})
    task, changes = curl(page.take("curl"))["task"], page.take("curl")
    until(lambda: stack.deployment.store.tasks.get(task).state == "done")
    until(lambda: "writer answers: a haiku" in json.dumps(curl(changes)), every=0.2)

    assert curl(page.take("curl"))["name"] == "poet"
    threadcrew("threadcrew bots export poet poet")
    assert "Count syllables." in files_in(Path("poet"))["skills/haiku/SKILL.md"]
    threadcrew("threadcrew bots delete poet --yes")


@following("docs/console.md")
def test_curl_lists_a_bots_paused_tasks(page, stack, token):
    stack.model.queue("writer", BROKEN)
    assert stack.outcome(stack.slack, stack.tell(stack.slack, "@writer hello")) == "failed"
    tasks = json.loads(shell(page.take("curl"), THREADCREW_URL=stack.url, THREADCREW_TOKEN=token))["tasks"]
    assert {(task["state"], "writer" in [step["bot"] for step in task["steps"]]) for task in tasks} == {
        ("paused", True)
    }


# The owner's commands


@following("docs/message.md")
@pytest.mark.usefixtures("beside_the_stack")
def test_a_link_gives_the_timeline_that_is_shown(page, stack, threadcrew):
    def events(timeline):
        return set(re.findall(r"[┌├└] (\w+)", timeline))

    said = stack.tell(stack.slack, "@writer hello")
    assert stack.outcome(stack.slack, said) == "done"
    show = page.take("threadcrew tasks show", {"https://team.slack.com/archives/C0123/p1798258219000100": link(said)})
    until(lambda: events(threadcrew(show)) == events(page.shown), every=0.2)
    assert re.match(r"Task +\w{12}, done\n", threadcrew(show))


@following("docs/telegram.md")
@pytest.mark.usefixtures("beside_the_stack")
def test_telegram_gives_the_links_that_are_shown_and_loses_anothers_webhook(page, stack, threadcrew):
    telegram, printed = stack.telegram, threadcrew(page.take("threadcrew install"))
    code = re.search(r"start=(\w+)", printed)[1]
    assert printed.startswith(re.sub(r"(?<==)\w+", code, page.shown).replace("your_bot", USERNAME))

    telegram.hook["url"] = "https://another.invalid/telegram/webhook"
    reply = shell(page.take("curl", {"https://api.telegram.org": telegram.url}), TELEGRAM_BOT_TOKEN=telegram.token)
    assert (json.loads(reply)["ok"], telegram.hook["url"]) == (True, "")


@following("docs/openclaw.md")
@pytest.mark.usefixtures("beside_the_stack")
def test_a_workspace_is_tried_imported_and_exported(page, stack, threadcrew, tmp_path):
    files = {"skills/triage/SKILL.md": skill()}
    write(tmp_path / ".openclaw/workspace", files | {"SOUL.md": "Be the fern."})
    assert "Would import fern" in threadcrew(page.take("threadcrew bots import"))
    assert stack.deployment.store.bots.get("fern") is None
    threadcrew(page.take("threadcrew bots import"))
    assert stack.deployment.store.bots.get("fern").tools == ("fetch",)
    threadcrew(page.take("threadcrew bots export"))
    assert files_in(tmp_path / "fern").items() > files.items()
    threadcrew("threadcrew bots delete fern --yes")


@following("docs/federation.md")
def test_a_member_joins_its_hub(page, threadcrew, monkeypatch):
    """On simulations, because each side needs a stack."""
    network = Network()
    for fence in configurations(page.path)[:2]:
        network.add(**yaml.safe_load(fence.content)["federation"])
    monkeypatch.setattr(peers, "administering", lambda _, stack: nullcontext(administered(network.crews[stack])))
    monkeypatch.setattr(transport, "over_http", lambda _, *request: network.carry(*request))

    invitation = re.search(r"peers join (\S+)", threadcrew(page.take("threadcrew peers invite")))[1]
    assert "has joined hub" in threadcrew(page.take("threadcrew peers join", {"WyJodWIiLCJodHRwczovL…": invitation}))
    assert network.crews["hub"].store.peers.present("acme")


@following("docs/deploying.md", "README.md")
@pytest.mark.usefixtures("beside_the_stack", "built")
def test_a_stack_is_deployed_at_a_terminal_connected_examined_and_given_data(pages, stack, account, threadcrew):
    (page, readme), config = pages, Path("threadcrew.yaml")
    named, ours = {"--stack threadcrew": "--stack manual"}, {"threadcrew deploy": "threadcrew deploy --stack manual"}

    def add(**sections):
        config.write_text(config.read_text() + yaml.safe_dump(sections))

    threadcrew(page.take("threadcrew init"))
    add(models={"default": stack.models.config()}, limits={"refresh_s": 1})
    with agreeing(2):  # to the change set, and to the configuration
        assert "+ bots.writer" in threadcrew(page.take("threadcrew deploy", ours))
    deployed = AwsAdministration(account, "manual")
    assert deployed.stack.parameters["AlarmEmail"] == "ops@example.com"
    assert f"{deployed.url}/slack/events" in threadcrew(page.take("threadcrew connect", named))
    assert "model default" in threadcrew(page.take("threadcrew doctor", named))

    add(time_zone="Europe/Berlin")
    with agreeing(1):
        assert "Applied." in threadcrew(page.take("threadcrew apply", {"NAME": "manual"}))
    assert threadcrew(page.take("threadcrew login", {"NAME": "manual"})).startswith(f"{deployed.url}/#/enter/")

    add(slack=stack.slack.config)
    with agreeing(1):
        assert "accepts a signed event" in threadcrew(readme.take("threadcrew connect", named))
    assert "slack token" in threadcrew(readme.take("threadcrew doctor", named))

    said = stack.tell(stack.slack, "status")
    task = traces.task_named(stack.deployment, link(said))
    until(lambda: stack.slack.texts(said))
    threadcrew(page.take("threadcrew export"))
    threadcrew(page.take("threadcrew import", named))
    assert deployed.store.tasks.get(task)
    threadcrew("threadcrew delete --stack manual --with-data --yes")
    account["cloudformation"].delete_stack(StackName="aws-sam-cli-managed-default")  # other tests make their own


@following("docs/one-machine.md")
def test_a_backup_of_a_running_stack_is_restored_with_its_files(page, threadcrew, tmp_path):
    Path("notes.txt").write_text("THE-NOTES")
    with Stack(tmp_path) as lost:
        lost.start()
        threadcrew("threadcrew ask --file notes.txt keep this")
        threadcrew(page.take("threadcrew export"))
    shutil.rmtree(".threadcrew")
    with Stack(tmp_path) as restored:
        restored.start()
        threadcrew(page.take("threadcrew import"))
        threadcrew("threadcrew ask and notes.txt again?")
        assert [words in restored.model.last("concierge").user for words in ("THE-NOTES", "keep this")] == [True, True]


# Hosts


@pytest.fixture
def machine(stack, run, tmp_path, monkeypatch):
    """Has the repository that the pages name, and the tests' agent as `opencode`. Runs a host until it is connected."""
    (shop := tmp_path / "work/shop").mkdir(parents=True)
    git(shop, "init")
    git(shop, "commit", "--allow-empty", "-m", "Start")
    write(tmp_path, {"bin/opencode": f"#!/bin/sh\nexec {shlex.join(AGENT)}"}).joinpath("bin/opencode").chmod(0o700)
    environment = {"HOME": str(tmp_path), "PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"}

    @contextmanager
    def machine(typed, **exported):
        variables, arguments = parsed(typed)
        with (path := tmp_path / "host.log").open("w") as log:
            process = Forked(arguments, cwd=tmp_path, env=environment | exported | variables, stdout=log, stderr=log)
        try:
            until(lambda: "Connected" in path.read_text() or process.poll() is not None)
            assert process.poll() is None, path.read_text()
            yield path.read_text()
        finally:
            process.terminate()
            code = process.wait(60)
        assert code == 0

    yield machine
    stack.owner.hosts.remove("laptop")


def pairing(printed):
    return re.search("threadcrew host pair .*", printed)[0]


def placeholders(printed):
    return dict(zip(("URL", "CODE"), pairing(printed).split()[-2:], strict=True))


@following("docs/hosts.md")
def test_a_host_is_added_paired_and_run_and_its_bot_works_in_the_repository(page, stack, threadcrew, run, machine):
    assert run("apply", "--yes", **yaml.safe_load(page.configuration())).code == 0
    Path("host.yaml").write_text(page.configuration(of_hosts=True))
    printed = threadcrew(page.take("threadcrew hosts add"))
    assert "Paired as laptop" in threadcrew(page.take("threadcrew host pair", placeholders(printed)))
    with machine(page.take("threadcrew host run")):
        said = stack.tell(stack.slack, "@coder do git log --format=%s", "olivia")
        assert stack.outcome(stack.slack, said) == "done"
    assert stack.slack.texts(said)[-1].startswith("Start")


@following("docs/build-hosts.md")
def test_a_host_that_builds_says_what_it_can_do(page, threadcrew, run, machine):
    assert run("apply", "--yes", **yaml.safe_load(page.configuration())).code == 0
    Path("host.yaml").write_text(page.configuration(of_hosts=True))
    threadcrew(page.take("threadcrew host pair", placeholders(threadcrew("threadcrew hosts add laptop"))))
    with machine(page.take("threadcrew host run"), ANTHROPIC_API_KEY="the-agents-key-0123456789") as log:
        assert re.search(r"Takes builds\. Sandbox: \w+\. Browser: \w+\. Publishes: no\. Programs: .*git", log)


@following("examples/code-review/README.md")
def test_the_reviewers_host_offers_the_examples_bots(page, threadcrew, run, machine):
    threadcrew("threadcrew init --example code-review")
    bots = yaml.safe_load(Path("threadcrew.yaml").read_text())["bots"]
    assert run("apply", "--yes", bots=bots).code == 0
    threadcrew(pairing(threadcrew(page.take("threadcrew hosts add"))))
    with machine(page.take("REPO=")):
        until(lambda: set(run("hosts", "list", "--json").json["hosts"][0]["bots"]) == set(bots), every=0.2)


@following("docs/build-checks.md")
def test_a_delivered_package_is_unpacked_and_matches_its_sums(page, chat, program, order, tmp_path):  # noqa: F811
    """On a simulation, with the host's real check."""
    order(WRITES, name="shop")
    program.run()
    write(tmp_path, delivered(chat))
    shell(page.take("unzip"))
    assert {"shop-v1.zip: OK", "shop-v1/todo.py: OK"} <= set(shell(page.take("sha256sum")).splitlines())
