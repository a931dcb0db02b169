"""The host's real steps, step directories and runtimes, with a fake host's socket to the simulation."""

import asyncio

from tests.machine import AGENT
from threadcrew.wire.messages import Refused
from threadcrew_host.config import HostConfig
from threadcrew_host.home import Home, Identity
from threadcrew_host.link import Declined, Unreachable
from threadcrew_host.steps.requests import CurrentLink
from threadcrew_host.steps.runner import StepRunner


class Program:
    def __init__(self, host, folder):
        self.host, self.home, self.work = host, Home(folder / "home"), folder / "work"
        for each in (self.home.path, self.work):
            each.mkdir()
        self.bot = {"runtime": "acp", "command": AGENT, "workspace": str(self.work)}
        self.new_bots = {"runtime": "acp", "command": AGENT, "folder": str(self.work)}
        self.builder = None
        self.verdicts, self.asked = [], []
        """What its own user says to the next requests, and those that there have been."""
        self.granted = set()
        """The kinds of request that its user approves, and that are not listed."""
        self.claims = {}
        """Abilities for builds that it announces in place of those that it has."""
        self.damage = []
        """For each of the next transfers, what happens to its bytes."""

    def run(self):
        """Does the oldest step that the host holds."""
        self.host.report(outcome=(outcome := asyncio.run(self._run(self.host.held[0]))))
        return outcome

    def run_until(self, condition, then):
        """Reports the oldest step once `condition` holds for it, calls `then`, and cancels it as the daemon does."""

        async def run(held):
            runner = self._started()
            runner.begin(held.claimed)
            (step,) = runner.steps
            async with asyncio.timeout(60):
                while not condition(step):
                    await asyncio.wait([step.running], timeout=0.01)
            held.report = step.report()
            await asyncio.to_thread(self.host.sync)
            await asyncio.to_thread(then)
            await runner.close()
            runner.drop(step)
            return step.report()

        held = self.host.held[0]
        held.report = asyncio.run(run(held))
        self.host.held = [held]
        self.host.sync()

    def run_reporting(self, condition):
        """Does the oldest step. Once `condition` holds for it, it is reported and hears the reply, as in the daemon."""

        async def report(step):
            async with asyncio.timeout(60):
                while not condition(step):
                    await asyncio.wait([step.running], timeout=0.01)
                report = self.host.held[0].report = step.report()
                await asyncio.to_thread(self.host.sync)
                step.take_reply(report, *self.host.reply.wanted)
                await asyncio.wait([step.running])

        self.host.report(outcome=(outcome := asyncio.run(self._run(self.host.held[0], report))))
        return outcome

    def announce(self):
        """Says what it can do for builds."""
        runner = self._started()
        asyncio.run(runner.builds.open())
        self.host.builds = runner.builder().abilities.replace(**self.claims)
        self.host.sync()

    def tidy(self):
        """Reports its workspaces, and removes those that it is told to."""
        runner = self._started()
        self.host.workspaces = set(runner.created.ids)
        self.host.sync()

        async def obey(reply):
            runner.keep_workspaces(reply.serial, reply.unwanted)
            await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

        asyncio.run(obey(self.host.reply))

    def tidy_its_home(self):
        """As it does every hour."""
        asyncio.run(self._started().tidy())

    def _started(self):
        """Anew each time, so that only the disk remembers."""
        line, bots = CurrentLink(), dict.fromkeys(self.host.bots, self.bot)
        line.set(self)
        config = HostConfig.model_validate({"bots": bots, "new_bots": self.new_bots, "builder": self.builder})

        def answer():
            for step in (step for step in runner.steps if step.open_request):
                is_granted = step.open_request.kind in self.granted
                self.asked += [] if is_granted else [step.open_request]
                step.settle("approved" if is_granted else self.verdicts.pop(0))

        runner = StepRunner(self.home, config, Identity(self.host.keys, "http://127.0.0.1"), line, answer)
        runner.keep_workspaces(self.host.reply.serial, ())
        return runner

    async def _run(self, held, attend=lambda step: asyncio.wait([step.running])):
        runner = self._started()
        runner.begin(held.claimed)
        (step,) = runner.steps
        try:
            await attend(step)
        finally:
            await runner.close()
        runner.drop(step)
        return step.entry.outcome

    # As a link

    async def ask(self, call, _kind):
        reply = await asyncio.to_thread(self.host.call, call.replace(host=self.host.name))
        if isinstance(reply, Refused):
            raise (Declined if reply.final else Unreachable)(reply.error)
        return reply

    async def upload(self, content, _size):
        return self.host.upload(self._on_its_way(content.read()))

    async def download(self, url):
        yield self._on_its_way(self.host.download(url))

    def _on_its_way(self, content):
        return self.damage.pop(0)(content) if self.damage else content
