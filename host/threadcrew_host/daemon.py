"""`threadcrew host run`: keeps a socket to the deployment, and syncs whenever either side has a change."""

import asyncio
import logging
import random
import secrets
import signal
from contextlib import closing, suppress

from threadcrew.wire.messages import StepReport, Sync, Synced
from threadcrew_host import control
from threadcrew_host.config import HostConfig
from threadcrew_host.home import Home
from threadcrew_host.link import Declined, Link, Unreachable, dial
from threadcrew_host.server_calls import ServerCalls
from threadcrew_host.steps.requests import CurrentLink
from threadcrew_host.steps.runner import StepRunner
from threadcrew_host.steps.step import Step

_FIRST_BACKOFF_S, _LONGEST_BACKOFF_S = 0.5, 20
_TIDY_EVERY_S = 3600
_FINAL_SYNC_S = 5

log = logging.getLogger(__name__)


class Daemon:
    def __init__(self, home: Home, config: HostConfig) -> None:
        self._home = home
        self._identity = home.identity()
        self._process = secrets.token_hex(8)
        self._sync_wanted = asyncio.Event()
        self._link = CurrentLink()
        self._step_runner = StepRunner(home, config, self._identity, self._link, self._sync_wanted.set)
        self._calls = ServerCalls(config.mcp, self._identity.keys, self._sync_wanted.set)
        self._is_connected = self._is_leaving = False

    async def run(self) -> None:
        """Run until a signal arrives, or the deployment refuses this host for good."""
        leave = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, leave.set)
        await self._step_runner.builds.open()
        with closing(await control.serve(self._home, self._handle_control)):
            connected, tidying = asyncio.create_task(self._stay_connected()), asyncio.create_task(self._keep_tidy())
            await asyncio.wait([connected, asyncio.create_task(leave.wait())], return_when=asyncio.FIRST_COMPLETED)
            self._is_leaving = True
            tidying.cancel()
            await asyncio.gather(self._step_runner.close(), self._calls.close())
            self._sync_wanted.set()
            with suppress(TimeoutError):  # the journal keeps whatever is not reported now
                await asyncio.wait_for(connected, _FINAL_SYNC_S if self._is_connected else 0)

    async def _stay_connected(self) -> None:
        backoff = _FIRST_BACKOFF_S
        while not self._is_leaving:
            try:
                async with dial(self._identity, self._sync_wanted.set) as link:
                    self._link.set(link)
                    await self._sync_loop(link)
            except Unreachable as error:
                self._link.set(None)
                backoff = _FIRST_BACKOFF_S if self._is_connected else min(2 * backoff, _LONGEST_BACKOFF_S)
                self._is_connected = False
                log.warning("Not connected (%s). Trying again within %.0f s", error, max(backoff, 1))
                await asyncio.sleep(random.uniform(backoff / 2, backoff))

    async def _sync_loop(self, link: Link) -> None:
        while not (self._is_leaving and not self._step_runner.steps and not self._calls.held):
            self._sync_wanted.clear()
            reports = self._reports()
            reply = await link.sync(state := self._state(tuple(reports.values())))
            if not self._is_connected:
                log.info("Connected to %s as %s", self._identity.url, self._identity.host)
                self._is_connected = True
            self._take(reports, reply)
            self._calls.take(state.calls, reply.wanted_calls, reply.claimed_calls)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._sync_wanted.wait(), reply.again_s)

    def _state(self, reports: tuple[StepReport, ...]) -> Sync:
        offers, created = self._step_runner.offers(), self._step_runner.created
        new_bots, builder = created.offer, self._step_runner.builder()
        if self._is_leaving:
            offers = {name: offer.replace(free=0) for name, offer in offers.items()}
            new_bots = new_bots.replace(concurrency=0) if new_bots else None
            builder = builder.replace(offer=builder.offer.replace(free=0)) if builder else None
        state = Sync(0, self._identity.host, self._process, offers, reports, new_bots, created.ids, builder)
        return state.replace(servers=self._calls.offered, calls=self._calls.reports())

    def _reports(self) -> dict[Step, StepReport]:
        """Report every step, but only one outcome, so that a sync stays within the size limit."""
        reports = {step: step.report() for step in self._step_runner.steps}
        for step in [step for step, report in reports.items() if report.outcome][1:]:
            reports[step] = reports[step].replace(outcome=None)
            self._sync_wanted.set()
        return reports

    def _take(self, reports: dict[Step, StepReport], reply: Synced) -> None:
        wanted = {(each.task, each.attempt): each for each in reply.wanted}
        for step, report in reports.items():
            if each := wanted.get((report.task, report.attempt)):
                step.take_reply(report, each)
            elif report.outcome:
                self._step_runner.drop(step)
            else:
                self._step_runner.cancel(step)
        if self._is_leaving:
            self._sync_wanted.set()
        else:
            self._step_runner.keep_workspaces(reply.serial, reply.unwanted)
            for claimed in reply.claimed:
                self._step_runner.begin(claimed)

    async def _keep_tidy(self) -> None:
        while True:
            with suppress(OSError):
                await self._step_runner.tidy()
            await asyncio.sleep(_TIDY_EVERY_S)

    async def _handle_control(self, message: control.Message) -> object:
        steps = self._step_runner.steps
        match message:
            case control.Settle(request, verdict):
                step = next((step for step in steps if step.open_request and step.request_id == request), None)
                if step:
                    step.settle(verdict)
                return step is not None
            case control.Publish(mark, arguments, directory):
                step = self._step_runner.marked(mark)
                return step is not None and await step.may_publish(arguments, directory)
            case control.Ask() | control.Pass() | control.Wait() | control.Recall() | control.ReadRoom():
                return (step := self._step_runner.marked(message.mark)) and await _output(step, message)
        return control.Status(self._is_connected, tuple(map(_status, steps)), self._step_runner.builder())


async def _output(step: Step, command: control.AgentCommand) -> str:
    """Return what one of an agent's commands prints."""
    try:
        match command:
            case control.Ask():
                return step.steering.ask(command.asked)
            case control.Pass():
                return step.steering.pass_on(command.passed)
            case control.Wait():
                return await step.steering.wait(command.asked)
            case control.Recall():
                return await step.look_up(command.asked)
            case control.ReadRoom():
                return await step.requests.read_room(command.asked)
    except Declined as refusal:
        return str(refusal)


def _status(step: Step) -> control.StepStatus:
    request = step.open_request
    state = "finished, not yet sent" if step.entry.outcome else "waiting for an approval" if request else "running"
    entry = step.entry
    request_id, in_full = (step.request_id, step.request_in_full) if request else (None, "")
    return control.StepStatus(entry.task, entry.bot, state, request_id, request, entry.build, in_full)
