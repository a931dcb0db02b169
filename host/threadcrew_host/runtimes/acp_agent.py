"""One agent's process, with one ACP session."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import acp
from acp import schema

from threadcrew.domain.record import Record
from threadcrew.domain.text.reasoning import opens_think
from threadcrew.prompts.attachments import listed
from threadcrew.prompts.fences import joined
from threadcrew.prompts.texts import TEXTS
from threadcrew.wire.messages import MOST_DOLLARS, Outcome
from threadcrew_host import processes
from threadcrew_host.home import load, save
from threadcrew_host.permissions.sessions import Asking, Session, WillNotAsk, option_of
from threadcrew_host.runtimes.acp_client import LONGEST_LINE, Client, Lines
from threadcrew_host.runtimes.contract import AgentFailed, OverLimit, Turn
from threadcrew_host.steps.step import Step

_PROTOCOL = 1
_READY_WITHIN_S = 120
_CANCELLED_WITHIN_S = 3

log = logging.getLogger(__name__)


class _Session(Record, frozen=True):
    id: str = ""
    dollars: float = 0
    """The session's total cost, as the agent last reported it."""


class Agent:
    def __init__(
        self,
        command: Sequence[str],
        directory: Path,
        environment: dict[str, str],
        launcher: Sequence[str] = (),
        *,
        must_ask: bool = False,
    ) -> None:
        """Without `must_ask`, the agent's own settings decide what it asks about."""
        self._asking = asking = Asking(command, directory, environment) if must_ask else None
        self.can_load = False
        self._command = command
        self._launcher = launcher
        """The prefix that runs the command in a sandbox."""
        self._directory = directory
        self._environment = environment | (asking.variables if asking else {})
        self._mark = environment[processes.MARK]
        self._client = Client(asking)
        self._process: asyncio.subprocess.Process | None = None
        self._connection: acp.core.ClientSideConnection | None = None
        self._session = _Session()
        self._model = ""
        """The name of its session's model, if it has told us."""
        self._stderr_tail = b""
        self._listening: asyncio.Task[None] | None = None

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.returncode is None

    async def take(self, turn: Turn) -> Outcome:
        try:
            async with asyncio.timeout(_READY_WITHIN_S):
                is_first = self._connection is None and await self._start(turn)
            if turn.step.draft.opens_think is None:
                turn.step.draft.opens_think = opens_think(self._model)
            opening = "" if turn.is_further else joined(turn.work.system, _help(turn))
            given = listed((file.name, turn.directories.places(file)) for file in turn.directories.given)
            return await self._prompt(turn, joined(opening, given, turn.message(is_first=is_first)))
        except TimeoutError:
            raise AgentFailed(f"{self._command[0]} was not ready after {_READY_WITHIN_S} s") from None
        except WillNotAsk as refusal:
            raise AgentFailed(str(refusal)) from None
        except acp.RequestError as error:
            raise AgentFailed(f"{error} {error.data or ''}".strip()) from None
        except ConnectionError:
            if self._client.objection:
                raise AgentFailed(self._client.objection) from None
            if self._listening:
                await asyncio.wait([self._listening], timeout=1)
            said = self._stderr_tail.decode(errors="replace").strip()
            log.warning("%s ended in mid-step. It last said: %r", self._command[0], turn.step.clean(said))
            raise AgentFailed(f"{self._command[0]} ended before it had answered; the host's log has more") from None

    async def delete_sessions(self, memories: Sequence[Path]) -> None:
        """Start the agent, have it delete these sessions if it supports that, and close it."""
        try:
            async with asyncio.timeout(_READY_WITHIN_S):
                connection, able = await self._launch()
                if able.session_capabilities and able.session_capabilities.delete:
                    for session in filter(None, (load(memory, _Session) for memory in memories)):
                        with suppress(acp.RequestError):  # it may be gone already
                            await connection.delete_session(session.id)
        finally:
            await self.close()

    async def close(self) -> None:
        """End the agent. A cancellation is ignored, since it would leave processes behind or drop a finished answer."""
        with suppress(asyncio.CancelledError):
            await processes.uncancellable(self._close())

    async def _close(self) -> None:
        """List the agent's processes while they can still be found by their parent, and then end them."""
        root = self._process.pid if self._process and self.is_running else None
        known = frozenset(await asyncio.to_thread(processes.marked, self._mark, root))
        if self._connection:
            with suppress(Exception):
                await asyncio.wait_for(self._connection.close(), _CANCELLED_WITHIN_S)
        if self._process and self._process.stdin:
            self._process.stdin.close()
            with suppress(TimeoutError):  # it may have its session to save
                await asyncio.wait_for(self._process.wait(), 1)
        await asyncio.to_thread(processes.end, self._mark, known)

    async def _launch(self) -> tuple[acp.core.ClientSideConnection, schema.AgentCapabilities]:
        pipe = asyncio.subprocess.PIPE
        try:
            self._process = process = await asyncio.create_subprocess_exec(
                *self._launcher,
                *self._command,
                cwd=self._directory,
                env=self._environment | {"PWD": str(self._directory)},
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                limit=LONGEST_LINE,
                start_new_session=True,  # Ctrl-C is for the host
            )
        except OSError as error:
            raise AgentFailed(f"{self._command[0]} could not be started: {error.strerror}") from None
        assert process.stdout
        assert process.stderr
        self._listening = asyncio.create_task(self._listen(process.stderr))
        lines = Lines(process.stdout, self._client)
        self._connection = connection = acp.connect_to_agent(self._client, process.stdin, lines)  # type: ignore[arg-type]
        about = await connection.initialize(_PROTOCOL)  # we offer no files, terminal or forms: the agent has its own
        if self._asking:
            self._asking.identify(about)
        return connection, about.agent_capabilities or schema.AgentCapabilities()

    async def _start(self, turn: Turn) -> bool:
        """Launch the agent and load or create its session. Return whether the session is new."""
        connection, able = await self._launch()
        self.can_load = bool(able.load_session)
        meta = self._asking.session_meta if self._asking else {}
        session: Session | None = None
        if self.can_load and (known := load(turn.memory, _Session)):
            with suppress(acp.RequestError):
                loaded = await connection.load_session(str(turn.directory), known.id, **meta)
                self._session, session = known, loaded or schema.LoadSessionResponse()
        is_first = session is None
        if session is None:
            session = await connection.new_session(str(turn.directory), **meta)
            self._session = _Session(session.session_id)
        if self._asking:
            await self._asking.switch_on(connection, self._session.id, session)
        self._model = option_of(session, "model")
        save(turn.memory, self._session)
        return is_first

    async def _prompt(self, turn: Turn, text: str) -> Outcome:
        assert self._connection
        on_cost = partial(self._note_cost, turn, self._session.dollars)
        with self._client.listening(turn, self._session.id, on_cost) as answer:
            prompting = asyncio.create_task(
                self._connection.prompt(self._session.id, [schema.TextContentBlock(type="text", text=text)])
            )
            try:
                response = await _within_limits(turn.step, prompting)
            except (asyncio.CancelledError, OverLimit):
                self._client.cancel_requests()
                with suppress(Exception):
                    async with asyncio.timeout(_CANCELLED_WITHIN_S):
                        await self._connection.cancel(self._session.id)
                        _note_tokens(turn.step, await prompting)
                raise
        _note_tokens(turn.step, response)
        if self._client.objection:
            raise AgentFailed(self._client.objection)
        # Some agents call it a cancellation when they give up after a denial.
        if response.stop_reason != "end_turn" and not (response.stop_reason == "cancelled" and answer.was_denied):
            raise AgentFailed(f"its turn ended with {response.stop_reason}")
        return Outcome(turn.step.draft.whole(), is_withheld=turn.step.draft.is_withheld)

    def _note_cost(self, turn: Turn, before_turn: float, session: str, total: float) -> None:
        """Record the turn's cost. An agent reports 0 if it knows no price, and may count anew after a restart."""
        if session == self._session.id and 0 < total <= MOST_DOLLARS:
            turn.step.dollars = total - before_turn if total >= before_turn else total
            self._session = self._session.replace(dollars=total)
            save(turn.memory, self._session)

    async def _listen(self, stderr: asyncio.StreamReader) -> None:
        while words := await stderr.read(65536):
            self._stderr_tail = (self._stderr_tail + words)[-2000:]


async def _within_limits(step: Step, prompting: asyncio.Task[schema.PromptResponse]) -> schema.PromptResponse:
    """Waits for the turn's end, or raises `OverLimit`. Neither that nor a cancellation cancels `prompting`."""
    over_limit = asyncio.create_task(step.over_limit.wait())
    try:
        await asyncio.wait([prompting, over_limit], return_when=asyncio.FIRST_COMPLETED)
    finally:
        over_limit.cancel()
    if not prompting.done():
        raise OverLimit("it was stopped at a limit on spending")
    return prompting.result()


def _note_tokens(step: Step, response: schema.PromptResponse) -> None:
    """Record the turn's tokens, but never lower the count: some agents report only a turn's last request."""
    step.tokens = max(step.tokens, response.usage.total_tokens if response.usage else 0)


def _help(turn: Turn) -> str:
    """Return the prompt text that tells an agent where to put its files, and which commands it has."""
    work, texts = turn.work, TEXTS["files"]
    return joined(
        not work.order and texts["out"].format(path=turn.directories.out),  # a build hands in its directory
        work.has_history and TEXTS["history"]["command"],
        work.has_files and texts["command"],
        work.reads_rooms and TEXTS["hosts"]["room_command"],
        work.can_ask and TEXTS["hosts"]["ask_command"],
        work.can_wait and TEXTS["hosts"]["wait_command"],
        work.triggers and TEXTS["hosts"]["event_command"].format(names=work.triggers),
        work.can_pass and TEXTS["hosts"]["pass_command"],
    )
