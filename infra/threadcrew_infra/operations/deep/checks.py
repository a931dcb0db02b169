"""The deep checks, in order. None depends on a model's exact words, and a failure stops only those that need it."""

import json
import secrets
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from urllib.parse import urljoin

import httpx2
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from threadcrew.domain.denials import Denial
from threadcrew.domain.phrases import Refusal
from threadcrew.domain.settings import CONCIERGE, DEFAULT_MODEL
from threadcrew_infra import progress
from threadcrew_infra.addresses import is_local
from threadcrew_infra.administration import Administration
from threadcrew_infra.api import Api, Denied
from threadcrew_infra.chat.attachments import Attached
from threadcrew_infra.chat.client import Client, Message
from threadcrew_infra.findings import Finding, failed, ok, warning
from threadcrew_infra.operations.deep import owner_posts, times
from threadcrew_infra.operations.deep.causes import Causes, Fault
from threadcrew_infra.operations.deep.requests import Answered, Asker, StepFailed, Unposted
from threadcrew_infra.operations.deep.scratch import PASSWORD, Scratch
from threadcrew_infra.operations.deep.word_file import word_file
from threadcrew_infra.operations.doctor import guarded
from threadcrew_infra.problem import Problem

Check = Callable[[], Iterable[Finding]]

_PLAIN = "This is a test. Answer with one word, and use no tool."
_WITH_A_TOOL = "Load the skill named password with your tool, and tell me the password."
_AGAIN = "Mend that, and run this again."
_SOCKET_WAIT_S = 20


def examine(stack: Administration, wait_s: float) -> Iterator[Finding]:
    """Closing the generator cleans up, as any error or interruption does."""
    if not stack.deployment.settings.url:
        raise Problem(f"{stack.name} has no configuration yet. Run {stack.command('apply')}.")
    calls, owners = 6 + 6 * len(stack.deployment.settings.chat_models), len(owner_posts.addresses(stack))
    posts = f", and sends a message to each of the platforms' owners ({owners})" if owners else ""
    print(f"This makes about {calls} short model calls, in the first owner's name{posts}.", file=sys.stderr, flush=True)
    run = _Run(stack, wait_s)
    try:
        with run.opened:
            checks = run.checks()
            for number, (name, check) in enumerate(checks.items(), 1):
                doing = f"Trying {number} of {len(checks)}: {name}"
                yield from progress.awaited(doing, guarded(name, partial(run.made, name, check)))
    except BaseException:
        if (cleaned := _clean_up(run)).fix:
            print(f"warning: the clean-up has failed: {cleaned.detail}. {cleaned.fix}", file=sys.stderr)
        raise
    yield _clean_up(run)


def _clean_up(run: "_Run") -> Finding:
    with progress.working("Cleaning up"):
        return next(guarded("clean-up", run.clean_up))


class _Run:
    def __init__(self, stack: Administration, wait_s: float) -> None:
        self._stack, self._wait_s, self._scratch, self._causes = stack, wait_s, Scratch(stack), Causes(stack)
        self.opened = ExitStack()
        self._reached: Api | None = None
        self._timed: list[Answered] = []
        self._working: list[str] = []
        """The models that have answered."""

    def checks(self) -> dict[str, Check]:
        stack, models = self._stack, self._stack.deployment.settings.chat_models
        post = partial(owner_posts.post, stack, self._causes, self._wait_s)
        return {
            "public route": self._route,
            "answer": self._answer,
            "socket": self._socket,
            **{f"model {name} with a tool": partial(self._tool, name) for name in models},
            "chain": self._chain,
            "file": self._file,
            **{owner_posts.name_of(stack, each): partial(post, each) for each in owner_posts.addresses(stack)},
            "times and permissions": self._from_the_log,
        }

    def made(self, name: str, check: Check) -> Iterator[Finding]:
        try:
            yield from check()
        except Fault as fault:
            yield failed(name, fault.cause, fault.remedy)
        except _Untried as untried:
            yield warning(name, f"not tried, because {untried}", _AGAIN)
        except Denied as denied:
            yield failed(name, f"the API refused a request: {str(denied).rstrip('.')}", _AGAIN)
        except Problem:
            found = self._causes.explained("the API answers with errors, or not at all")
            yield failed(name, found.cause, found.remedy)

    def clean_up(self) -> Iterator[Finding]:
        try:
            self._scratch.remove()
        except (Denial, Refusal) as error:
            fix = "Delete that room in the web chat, and the bots named doctor-… in the console."
            yield failed("clean-up", f"the room “threadcrew doctor …” is left ({type(error).__name__})", fix)
        else:
            yield ok("clean-up", "its tasks have ended, and its token, bots and room are deleted")

    @property
    def _api(self) -> Api:
        if self._reached is None:
            raise _Untried("the API cannot be reached")
        return self._reached

    @property
    def _asker(self) -> Asker:
        return Asker(self._stack, self._api, self._scratch, self._causes, self._wait_s)

    def _route(self) -> Iterator[Finding]:
        """Where only a proxy is at fault, the other checks go by the stack's own address."""
        stack, token = self._stack, self._scratch.token()
        try:
            first, second = self._reach(stack.url, token), self._reach(stack.url, token)
        except Fault:
            if stack.own_url != stack.url:
                with suppress(Fault):
                    self._reach(stack.own_url, token)
            raise
        local = "" if stack.public_url else ". Only this machine can reach that address"
        took = f"in {first:.1f} s at first, and then in {second:.1f} s"
        yield ok("public route", f"the ingress, the page and the API answer at {stack.url}, {took}{local}")

    def _reach(self, url: str, token: str) -> float:
        """Returns how long the three requests took. The token is sent only once the first two have been answered."""
        began, stack = time.monotonic(), self._stack
        if url == stack.own_url:
            remedy = f"Check your network, and then the errors in {stack.log_place}."
        else:
            remedy = f"Have your proxy or tunnel lead from there to {stack.own_url}, or correct --public-url."
        for path in ("/health", "/"):
            try:
                status = httpx2.get(url + path, timeout=30, trust_env=not is_local(url)).status_code
            except httpx2.HTTPError as error:
                raise Fault(f"nothing answers at {url} ({type(error).__name__}: {error})", remedy) from None
            if status != httpx2.codes.OK:
                raise self._causes.explained(f"{url}{path} answers with status {status}", remedy)
        self.opened.callback((api := Api(url, token)).http.close)
        try:
            api.call("GET", "/me")
        except Denied:
            raise Fault(f"{url} does not know this stack's token, so it leads to another stack", remedy) from None
        except Problem:
            raise self._causes.explained(f"the API at {url} does not answer as it should", remedy) from None
        self._reached = api
        return time.monotonic() - began

    def _answer(self) -> Iterator[Finding]:
        bot = self._scratch.bot(self._api, DEFAULT_MODEL)
        for _ in range(2):
            self._timed.append(self._ask(DEFAULT_MODEL, f"@{bot} {_PLAIN}"))
        yield ok("answer", "a request was stored, answered by the default model, and posted")

    def _socket(self) -> Iterator[Finding]:
        """The socket stays open, so that the later checks' posts are announced too, each with its function's role."""
        url = urljoin(str(self._api.http.base_url), self._api.call("POST", "/sockets")["url"])
        place, wait_s = url.partition("?")[0].replace("http", "ws", url.startswith("http")), _SOCKET_WAIT_S
        remedy = "Let WebSockets through your proxy or firewall. Without them, hosts cannot connect, and browsers poll."
        try:
            socket = connect(
                f"{place}?{url.partition('?')[2]}",
                open_timeout=wait_s,
                close_timeout=1,
                max_queue=None,
                proxy=None if is_local(url) else True,
            )
            self.opened.enter_context(socket)
            began, room = time.monotonic(), self._scratch.room(self._api)
            self._asker.say("This is a test of the socket.")
            while json.loads(socket.recv(began + min(wait_s, self._wait_s) - time.monotonic())).get("room") != room:
                pass
        except TimeoutError:
            raise self._causes.explained(f"{place} did not announce a new message in time", remedy) from None
        except (OSError, WebSocketException) as error:
            raise self._causes.explained(f"no socket stays open at {place} ({error})", remedy) from None
        yield ok("socket", f"{place} announced a new message in {time.monotonic() - began:.1f} s")

    def _tool(self, model: str) -> Iterator[Finding]:
        """A model that calls no tool is asked once more."""
        check, bot = f"model {model} with a tool", self._scratch.bot(self._api, model, with_a_tool=True)
        for _ in range(2):
            answered = self._ask(model, f"@{bot} {_WITH_A_TOOL}")
            if answered.has_used_a_tool or PASSWORD in answered.text.lower():
                yield ok(check, f"a bot called a tool and answered, in {answered.seconds:.1f} s")
                return
        remedy = f"Set models.{model} to a model and a server that take tools, and run {self._stack.command('apply')}."
        yield warning(check, "asked twice, it called no tool, so its bots cannot search or load skills", remedy)

    def _chain(self) -> Iterator[Finding]:
        if not self._working:
            raise _Untried("no model has answered")
        model = self._working[0]
        bots = [self._scratch.bot(self._api, model) for _ in range(2)]
        no_report = "the state machine ran both bots' steps, and the concierge's report failed"
        try:
            answered = self._ask(model, f"@{bots[0]} @{bots[1]} {_PLAIN}")
        except StepFailed as fault:
            if fault.event.bot != CONCIERGE:
                raise
            yield warning("chain", f"{no_report}: {fault.cause}", fault.remedy)
            return
        if not {*bots} <= {each.bot for each in answered.named("accepted")}:
            raise self._causes.explained("the task has ended without a step of each bot")
        if answered.lacks_report:
            yield warning("chain", no_report, "See what the check of the concierge's model says below.")
        else:
            yield ok("chain", f"the state machine ran two bots' steps and the report, in {answered.seconds:.1f} s")

    def _file(self) -> Iterator[Finding]:
        """The stored text proves the conversion, whatever the model makes of it."""
        api, asker, model = self._api, self._asker, next(iter(self._working), DEFAULT_MODEL)
        word, thread, bot = secrets.token_hex(4), self._scratch.thread(), self._scratch.bot(api, model)
        content, client = word_file(f"The code is {word}."), Client(api, thread, self._scratch.room(api))
        began = time.monotonic()
        try:
            file = client.upload(Attached("test.docx", content))
        except Problem as problem:
            raise self._causes.explained(f"the upload failed: {str(problem).partition('. ')[0]}") from None
        self._scratch.files.append(file)
        request = asker.say(f"@{bot} What is the code in this file?", thread, [file])
        self._check_download(client, request, content)
        try:
            asker.answer_to(request)
        except Fault as fault:
            if isinstance(fault, StepFailed) and fault.event.reason == "reason.fetch_failed":
                raise self._converter_fault(fault.cause) from None
            if self._working or self._stack.store.files.rendition(file) is None:
                raise self._with_remedy(fault, model) from None
        rendition = self._stack.store.files.rendition(file)
        text = b"".join(self._stack.deployment.blobs.read(rendition.text.id)) if rendition and rendition.text else b""
        if word.encode() not in text:
            raise self._converter_fault(f"its verdict on a sound Word file is {rendition and rendition.problem}")
        took = f"in {time.monotonic() - began:.1f} s"
        yield ok("file", f"a Word file was uploaded, downloaded and converted for a bot, {took}")

    def _check_download(self, client: Client, request: Message, content: bytes) -> None:
        try:
            url = client.address_of(request, request["files"][0])
            reply = httpx2.get(url, timeout=30, trust_env=not is_local(url))
        except httpx2.HTTPError as error:
            raise self._causes.explained(f"the download failed ({type(error).__name__})") from None
        if reply.content != content:
            raise self._causes.explained(f"the download gave status {reply.status_code}, and not the file")

    def _converter_fault(self, why: str) -> Fault:
        if self._stack.is_local:
            remedy = 'A library may be missing: run `pip install --force-reinstall ".[local]"`, and restart the stack.'
        else:
            remedy = f"Its layer may be built for another architecture: run {self._stack.command('deploy')} again."
        return self._causes.explained(f"the converter does not work: {why}", remedy)

    def _from_the_log(self) -> Iterator[Finding]:
        """Comes last, by when the log has the first answers' lines."""
        yield from owner_posts.without_owners(self._stack)
        if len(self._timed) == 2:
            yield times.compared(self._stack, *self._timed)
        self._causes.new_denials()
        for cause, remedy in sorted({(each.cause, each.remedy) for each in self._causes.denied}):
            yield failed("permissions", cause, remedy)

    def _ask(self, model: str, text: str) -> Answered:
        try:
            answered = self._asker.ask(text)
        except Unposted:
            self._working.append(model)
            raise
        except Fault as fault:
            raise self._with_remedy(fault, model) from None
        self._working.append(model)
        return answered

    def _with_remedy(self, fault: Fault, model: str) -> Fault:
        if isinstance(fault, StepFailed) and not fault.remedy:
            fault.remedy = (
                f"Check name, api_key and base_url under models.{model}, and that this model and its server take "
                f"tools. Then run {self._stack.command('apply')}."
            )
        return fault


class _Untried(Exception):
    """A check needs a part that has failed."""
