"""Runs this host's steps, and holds each from its claim until the deployment has its outcome."""

import asyncio
import logging
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidTag

from threadcrew.wire import messages
from threadcrew.wire.messages import Builder, BuildRound, Claimed, HostedBot, Outcome, Work
from threadcrew_host import agent_commands, environment, gate, processes, runtimes, worktrees
from threadcrew_host.bots.created import CreatedBots
from threadcrew_host.builds.service import Builds
from threadcrew_host.config import HostConfig
from threadcrew_host.home import Home, Identity
from threadcrew_host.runtimes.contract import TOO_LONG, OverLimit, Turn
from threadcrew_host.steps import step_directories
from threadcrew_host.steps.journal import Entry, Journal
from threadcrew_host.steps.requests import CurrentLink, Requests
from threadcrew_host.steps.step import Step
from threadcrew_host.trash import Trash

_MEMORY_KEPT_FOR_S = 90 * 24 * 3600

log = logging.getLogger(__name__)


class StepRunner:
    def __init__(
        self, home: Home, config: HostConfig, identity: Identity, link: CurrentLink, request_sync: Callable[[], None]
    ) -> None:
        self._home = home
        self._keys = identity.keys
        self._link = link
        self._request_sync = request_sync
        self._journal = Journal(home)
        self._trash = Trash(home)
        self._environment = environment.for_agents() | gate.install(home)
        agent_commands.install(home)
        self._secrets = [*config.secrets, *environment.secrets()]
        self._runners = {name: runtimes.start(name, bot) for name, bot in config.bots.items()}
        self.created = CreatedBots(home, config.new_bots, identity.url)
        self.builds = Builds(home, config.builder)
        self._worktree_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.steps = [self._recovered(entry) for entry in self._journal.entries()]

    def offers(self) -> dict[str, HostedBot]:
        busy = [step.entry.bot for step in self.steps if not (step.entry.outcome or step.entry.workspace)]
        return {
            name: HostedBot(max(bot.concurrency - busy.count(name), 0), runtime.capabilities)
            for name, bot, runtime in self._runners.values()
        }

    def builder(self) -> Builder | None:
        return self.builds.offer(busy=sum(1 for step in self.steps if step.entry.build and not step.entry.outcome))

    def keep_workspaces(self, serial: str, unwanted: Iterable[str]) -> None:
        """Remove the unwanted workspaces. If a new serial reveals other workspaces, ask for a sync to report them."""
        reported = self.created.ids
        self.created.belong_to(serial)
        if self.created.ids != reported:
            self._request_sync()
        for bot in unwanted:
            its_steps = [step for step in self.steps if step.entry.workspace == bot]
            for step in its_steps:
                self.cancel(step)
            self.created.remove(bot, (step.running for step in its_steps if step.running))

    def begin(self, claimed: Claimed) -> None:
        try:
            work = self._keys.decrypt(claimed)
            workspace = work.workspace.id if work.workspace else ""
            build = _round_in_words(work.order) if work.order else ""
            entry = Entry(claimed.task, claimed.attempt, work.bot, work.context, workspace=workspace, build=build)
            self._journal.write(entry)
        except (InvalidTag, ValueError, OSError) as error:
            outcome = Outcome(error=f"it could not take the step, and has not started it: {error!r}")
            self.steps.append(self._step(Entry(claimed.task, claimed.attempt, "", "none", outcome)))
            return self._request_sync()
        log.info("%s starts on task %s", work.bot, claimed.task)
        self.steps.append(step := self._step(entry, work))
        step.steering.hint_ids = claimed.hints
        step.running = asyncio.create_task(self._run(step, work))
        step.running.add_done_callback(lambda running: self._ended(step, running))
        return None

    def drop(self, step: Step) -> None:
        """Forget a step whose outcome the deployment has stored."""
        self.steps.remove(step)
        self._journal.forget(step.entry)

    def cancel(self, step: Step) -> None:
        if step.running and not step.running.cancelling() and step.running.cancel():
            log.info("%s is stopped in task %s", step.entry.bot, step.entry.task)

    def marked(self, mark: str) -> Step | None:
        """Return the running step with this mark. Builds are excluded, since they may not use the host's commands."""
        running = (step for step in self.steps if not (step.entry.outcome or step.entry.build))
        return next((step for step in running if self._mark(step.entry) == mark), None)

    async def close(self) -> None:
        for step in self.steps:
            self.cancel(step)
        await asyncio.gather(*(step.running for step in self.steps if step.running), return_exceptions=True)
        await asyncio.gather(self.created.close(), *(runner.runtime.close() for runner in self._runners.values()))

    async def tidy(self) -> None:
        for path in worktrees.idle(self._home.folder("worktrees")):
            if not (lock := self._worktree_locks[worktrees.context_of(path)]).locked():
                async with lock:
                    await asyncio.to_thread(worktrees.remove_if_saved, path, self._trash)
        for path in self._home.folder("contexts").iterdir():
            if time.time() - path.stat().st_mtime > _MEMORY_KEPT_FOR_S:
                path.unlink()
        await asyncio.to_thread(self._trash.delete_expired)
        await self.builds.tidy()

    async def _run(self, step: Step, work: Work) -> Outcome:
        if work.order:
            return await self.builds.run(step, work, self._mark(step.entry))
        if work.workspace:
            runner, work = await self.created.prepare(work, step.requests)
        else:
            runner = self._runners[work.bot]
        bot, mark = runner.config, self._mark(step.entry)
        memory = self._home.folder("contexts") / f"{work.context}-{runner.name}.json"

        async def run_in(directory: Path | None) -> Outcome:
            place = directory if directory and os.access(directory, os.W_OK) else self._home.folder("files")
            directories = step.directories = step_directories.StepDirectories(place, work.step, step.requests)
            step.entry = step.entry.replace(trays=str(directories.folder))
            self._journal.write(step.entry)
            try:
                await directories.fill(work.files)
                turn = Turn(step, work, memory, directory, self._environment | {processes.MARK: mark}, directories)
                return await directories.hand_in(await runner.runtime.run(turn), step.secrets)
            finally:
                self._put_directories_away(step.entry, directories.sent)

        if bot.repo is None:
            return await run_in(bot.workspace)
        worktree = worktrees.Worktree(self._home.folder("worktrees"), bot.repo, work.worktree)
        async with self._worktree_locks[work.worktree]:
            await asyncio.to_thread(worktree.enter, work.step)
            outcome = await run_in(worktree.path)
            if outcome.goes_on_later:  # the changes come with the step's answer
                return outcome
            try:
                changes = await asyncio.to_thread(worktree.changes)
            except (worktrees.GitFailed, OSError) as error:  # the answer is worth having without them
                changes = f"({error})"
        return outcome.replace(text="\n\n".join(filter(None, (outcome.text, changes))))

    def _ended(self, step: Step, running: "asyncio.Task[Outcome]") -> None:
        if running.cancelled():
            outcome = Outcome(interrupted=True)
        elif error := running.exception():
            outcome = Outcome(error=str(error) or type(error).__name__, is_over_limit=isinstance(error, OverLimit))
        elif len((outcome := running.result()).text) > messages.LONGEST_RESULT:
            outcome = Outcome(error=TOO_LONG)
        error_text = outcome.error and step.clean(outcome.error)[: messages.LONGEST_DETAIL]
        outcome = outcome.replace(text=step.clean(outcome.text), error=error_text, is_filtered=True)
        outcome = step.with_usage(outcome)
        step.settle("withdrawn")
        step.entry = step.entry.replace(outcome=outcome)
        with suppress(OSError):  # it can still be sent
            self._journal.write(step.entry)
        log.info("%s has ended task %s%s", step.entry.bot, step.entry.task, f": {error_text!r}" if error_text else "")
        self._request_sync()

    def _recovered(self, entry: Entry) -> Step:
        """Restore a step from the journal. One that a crash cut off is not run again, and its leftovers are cleared."""
        if entry.outcome is None:
            processes.end(self._mark(entry))
            if entry.trays:
                self._put_directories_away(entry)
            if entry.build:
                self.builds.clear_after(entry.context)
        return self._step(entry.replace(outcome=entry.outcome or Outcome(interrupted=True)))

    def _put_directories_away(self, entry: Entry, sent: Iterable[Path] = ()) -> None:
        try:
            step_directories.put_away(Path(entry.trays), self._trash, f"{entry.bot}-files-{entry.task}", sent)
        except OSError as error:
            log.warning("%s stays, as it could not be moved to the trash: %s", entry.trays, error)

    def _step(self, entry: Entry, work: Work | None = None) -> Step:
        return Step(entry, work, self._secrets, Requests(self._link, entry), self._request_sync)

    def _mark(self, entry: Entry) -> str:
        return processes.mark_of(self._home, entry.context, entry.workspace or entry.bot)


def _round_in_words(order: BuildRound) -> str:
    return f"{order.contract.name} v{order.contract.version}, round {order.round}"
