"""One step on this host: its progress, its approvals and its reports to the deployment."""

import asyncio
import logging
import shlex
from collections.abc import Callable, Sequence

from threadcrew.domain.text.redaction import redact
from threadcrew.domain.text.unfinished_text import showable
from threadcrew.wire.messages import (
    LONGEST_DETAIL,
    MOST_COUNT,
    MOST_DOLLARS,
    Outcome,
    Progress,
    Request,
    StepReport,
    Wanted,
    Work,
)
from threadcrew_host import actions
from threadcrew_host.actions import Action
from threadcrew_host.control import LookUp
from threadcrew_host.steps.draft import Draft
from threadcrew_host.steps.journal import Entry
from threadcrew_host.steps.requests import Requests
from threadcrew_host.steps.steering import Steering, without_mark
from threadcrew_host.steps.step_directories import StepDirectories

PROGRESS_EVERY_S = 3
_MOST_REQUESTS = 50
_PARTIAL = "The agent has not shown all that it would do."

log = logging.getLogger(__name__)


class Step:
    def __init__(
        self,
        entry: Entry,
        work: Work | None,
        secrets: Sequence[str],
        requests: Requests,
        request_sync: Callable[[], None],
    ) -> None:
        self.entry = entry
        self.work = work
        """The step's work, or None if the step was restored from the journal."""
        self.running: asyncio.Task[Outcome] | None = None
        self.open_request: Request | None = None
        self.request_in_full = ""
        """The latest request, uncut, for `threadcrew host status`."""
        self.requests = requests
        self.directories: StepDirectories | None = None
        self.secrets = list(secrets)
        self.draft = Draft()
        self.steering = Steering(work, requests, self.clean)
        self.tokens = 0
        self.dollars: float | None = None
        """The usage that the agent has reported in this turn, which is charged however the step ends."""
        self._of_earlier_turns = Outcome()
        self.over_limit = asyncio.Event()
        """Set once the deployment has said that the step has reached a budget or a cap."""
        self._has_told_of_outage = False
        self._request_sync = request_sync
        self._progress = Progress()
        self._progress_timer: asyncio.TimerHandle | None = None
        self._asked = 0
        self._one_at_a_time = asyncio.Lock()
        self._verdict: asyncio.Future[bool] | None = None
        self._settled_here: list[Request] = []
        self._approved_calls: list[tuple[str, ...]] = []

    # For its runtime

    def note(self, *, written: str = "", actions: int = 0, doing: str = "", reasons_apart: bool = False) -> None:
        """Record progress. An action ends the current message. `reasons_apart` means reasoning has its own field."""
        if reasons_apart:
            self.draft.opens_think = False
        self.draft.add(written)
        if actions:
            self.draft.end_message()
        old = self._progress
        doing = self.clean(doing)[:500] if doing or old.is_in_outage else old.doing
        self._progress = Progress(old.events + 1, old.actions + actions, old.characters + len(written), doing)
        loop = asyncio.get_running_loop()
        if self._progress_timer is None or self._progress_timer.when() < loop.time():
            self._progress_timer = loop.call_later(PROGRESS_EVERY_S, self._request_sync)

    def end_turn(self, tokens: int) -> None:
        self._of_earlier_turns = self.with_usage(Outcome(tokens=tokens))
        self.tokens, self.dollars = 0, None

    def with_usage(self, outcome: Outcome) -> Outcome:
        """Return the outcome of the current turn with the usage of all turns."""
        earlier, dollars = self._of_earlier_turns, outcome.dollars or self.dollars
        total = min((earlier.dollars or 0) + dollars, MOST_DOLLARS) if dollars else earlier.dollars
        return outcome.replace(tokens=min(earlier.tokens + (outcome.tokens or self.tokens), MOST_COUNT), dollars=total)

    def note_outage(self, reason: str) -> None:
        """Report that the model server is being retried. The thread is told once in a step."""
        if not self._has_told_of_outage:
            self.note(doing=reason)
            self._progress, self._has_told_of_outage = self._progress.replace(is_in_outage=True), True

    async def ask(self, action: Action) -> bool:
        """Ask for an approval, and return whether the action is permitted."""
        permitted = await self._ask(action)
        if permitted and action.kind == actions.PUBLISH:
            self._approved_calls = actions.calls_in(action.command)
        return permitted

    async def look_up(self, asked: LookUp) -> str:
        """Answer `threadcrew-history`. An opened image or scan is downloaded, and its path is returned."""
        found = await self.requests.look_up(asked)
        if not (found.file and self.directories):
            return found.text
        await self.directories.add(found.file)
        return self.directories.places(found.file)

    async def may_publish(self, arguments: tuple[str, ...], directory: str) -> bool:
        """Answer the git wrapper. A call that was approved when the agent asked passes once without asking again."""
        if arguments in self._approved_calls:
            self._approved_calls.remove(arguments)
            return True
        return await self._ask(Action(actions.PUBLISH, shlex.join(arguments), directory))

    async def _ask(self, action: Action) -> bool:
        assert self.work
        async with self._one_at_a_time:
            self.open_request, self._verdict = self._request(action), asyncio.get_running_loop().create_future()
            verdict = self._verdict
            if action.kind == actions.INTERACTIVE:
                self.settle("refused")
            else:
                bot, command = self.entry.bot, self.open_request.command[:200]
                log.info("%s asks: %r. To answer here: threadcrew host approve|deny %s", bot, command, self.request_id)
            timer = asyncio.get_running_loop().call_later(self.work.approval_s, self.settle, "expired")
            self._request_sync()
            try:
                return await verdict
            finally:
                timer.cancel()
                self.settle("withdrawn")  # if the agent has stopped waiting

    def clean(self, text: str) -> str:
        """Redact secrets, and replace lone surrogates, which JSON can carry and UTF-8 cannot."""
        return redact(text.encode(errors="replace").decode(), self.secrets)

    # For the host's own user

    @property
    def request_id(self) -> str:
        return f"{self.entry.task}-{self.entry.attempt}-{self._asked}"

    def settle(self, verdict: str) -> None:
        if self.open_request:
            self._settled_here = [*self._settled_here, self.open_request.replace(verdict=verdict)][1 - _MOST_REQUESTS :]
            self._resolve(permitted=verdict == "approved")
            self._request_sync()

    # For the deployment

    def report(self) -> StepReport:
        requests = (*self._settled_here, *filter(None, [self.open_request]))
        entry = self.entry
        is_shown = self.work and self.work.wants_preview and not entry.outcome
        text = showable(self.draft.so_far().encode(errors="replace").decode(), self.secrets) if is_shown else ""
        progress = self._progress.replace(text=without_mark(text), is_filtered=bool(text))
        report = StepReport(entry.task, entry.attempt, entry.context, progress, requests, entry.outcome)
        used = self.with_usage(Outcome())
        return report.replace(workspace=entry.workspace, dollars=used.dollars, tokens=used.tokens)

    def take_reply(self, reported: StepReport, wanted: Wanted) -> None:
        self._settled_here = [request for request in self._settled_here if request not in reported.requests]
        self.steering.hint_ids = wanted.hints
        if self.open_request and self.open_request.number == wanted.request:
            self._resolve(permitted=wanted.approved)
        if wanted.is_over_limit:
            self.over_limit.set()

    def _request(self, action: Action) -> Request:
        self._asked += 1
        whole = [self.clean(text) for text in (action.text, action.directory, action.reason)]
        lines = whole[0], whole[1] and f"in {whole[1]}", whole[2], _PARTIAL * action.is_partial
        self.request_in_full = "\n".join(filter(None, lines))
        command, directory, reason = (text[:LONGEST_DETAIL] for text in whole)
        is_cut = action.is_partial or max(map(len, whole)) > LONGEST_DETAIL
        return Request(self._asked, action.kind, command, directory, reason, is_cut)

    def _resolve(self, *, permitted: bool) -> None:
        if self._verdict and not self._verdict.done():
            self._verdict.set_result(permitted)
        self.open_request = None
