"""One round of a build: the agent works once, and then the host packs, checks and hands in what it has made."""

import asyncio
import logging
import shlex
from pathlib import Path

from threadcrew.domain.builds import proofs
from threadcrew.domain.builds.contracts import Built
from threadcrew.wire.messages import Checked, Outcome, Work
from threadcrew_host import actions, processes
from threadcrew_host.actions import Action
from threadcrew_host.builds import archives, evidence, publisher
from threadcrew_host.builds.checker import CheckResult, check
from threadcrew_host.builds.config import BuilderConfig
from threadcrew_host.builds.folders import BuildFolder
from threadcrew_host.builds.sandbox_instances import open_sandbox
from threadcrew_host.builds.sandboxes import Sandbox
from threadcrew_host.link import Declined
from threadcrew_host.runtimes.acp_agent import Agent
from threadcrew_host.runtimes.contract import OverLimit, Turn
from threadcrew_host.steps import step_directories
from threadcrew_host.steps.step import Step
from threadcrew_host.trash import clear

_UNCONFINED = "This host has no sandbox. The check would run the agent's code with the rights of the host's user."
_OUTPUT_TAIL_CHARS = 250
"""How much of a failed publication's output is posted. The end is kept, since it usually names the fault."""

log = logging.getLogger(__name__)


class Round:
    def __init__(
        self, step: Step, work: Work, config: BuilderConfig, sandbox: Sandbox, folder: BuildFolder, mark: str
    ) -> None:
        assert work.order
        self._step = step
        self._work = work
        self._contract, self._seconds = work.order.contract, work.order.seconds
        self._config = config
        self._sandbox = sandbox
        self._folder = folder
        self._mark = mark
        self._source = folder.scratch / archives.source_name(self._contract)
        self._sent = 0

    async def run(self) -> Outcome:
        """Run the round. The agent's own answer is dropped, since only the findings count."""
        self._step.secrets += self._config.secrets
        outcome, limit = Outcome(), asyncio.timeout(self._seconds)
        with self._folder.for_a_round():
            try:
                async with limit:
                    await self._prepare_source()
                    outcome = (await self._run_agent()).replace(text="")
                    result = await self._check()
                return outcome.replace(checked=await self._hand_in(result))
            except OverLimit:
                raise
            except Exception as error:
                too_long = f"the round took longer than its {self._seconds:,} s. Its work so far is kept"
                return outcome.replace(error=too_long if limit.expired() else str(error) or type(error).__name__)

    async def _prepare_source(self) -> None:
        """Create the source directory, from the previous version if there is one. A rename makes that atomic."""
        if self._folder.source.exists():
            return
        (draft := self._folder.scratch / "draft").mkdir()
        if previous := self._contract.previous:
            self._note("Fetching the last version")
            await self._step.requests.fetch(previous, archive := self._folder.scratch / "previous.zip")
            await archives.unpack(archive, draft)
        draft.rename(self._folder.source)

    async def _run_agent(self) -> Outcome:
        """Give the agent one turn, and end all its processes afterwards."""
        folder = self._folder
        directories = step_directories.StepDirectories(folder.source, self._work.step, self._step.requests)
        try:
            await directories.fill(file for file in self._work.files if file != self._contract.previous)
            with folder.with_copies_of(self._config.agent_files):
                async with open_sandbox(self._sandbox, self._config, folder.scratch / "agent", self._mark) as instance:
                    launcher, command, environment = instance.agent(folder.source, folder.home)
                    must_ask = self._config.must_ask and not self._sandbox.name
                    agent = Agent(command, folder.source, environment, launcher, must_ask=must_ask)
                    try:
                        turn = Turn(self._step, self._work, folder.memory, folder.source, environment, directories)
                        outcome = await agent.take(turn)
                    finally:
                        await processes.uncancellable(agent.close())
        finally:
            clear(directories.folder)
        return outcome.replace(unread=tuple(directories.unfetched))

    async def _check(self) -> CheckResult:
        self._note("Packing the source")
        scratch, secrets = self._folder.scratch, self._step.secrets
        packed = await archives.pack_source(self._folder.source, self._source, secrets)
        if not packed.passed:
            return CheckResult((packed,), None, [])
        if not self._sandbox.name and (commands := self._contract.commands.values()):
            asking = Action(actions.UNCONFINED, "\n".join(commands), str(self._folder.source), _UNCONFINED)
            if not await self._step.ask(asking):
                raise Declined("it has no sandbox, and running the agent's code for the check was not approved")
        (scratch / "check").mkdir()
        async with open_sandbox(self._sandbox, self._config, scratch / "sandbox", self._mark) as instance:
            result = await check(self._contract, self._source, scratch / "check", instance, self._note, secrets)
        findings = {each.about: each for each in (packed, *result.findings)}  # the package can fail as an archive too
        return CheckResult(tuple(findings.values()), result.package, result.screenshots)

    async def _hand_in(self, result: CheckResult) -> Checked:
        """Upload the results, and publish if the contract says so. A failed round uploads only its screenshots."""
        self._note("Sending the results")
        screenshots = [await self._send(path) for path in result.screenshots]
        checked = Checked(tuple(result.findings), screenshots=tuple(screenshots))
        passed = {each.about for each in result.findings if each.passed}
        if passed != {*self._contract.required, *(each.about for each in result.findings)}:
            return checked
        sums = self._folder.scratch / "SHA256SUMS"
        sums.write_text(await archives.sums(*filter(None, (result.package, self._source))), encoding="utf-8")
        checked = checked.replace(source=await self._send(self._source), sums=await self._send(sums))
        self._folder.passed.touch()
        if result.package is None:
            return checked
        checked = checked.replace(package=await self._send(result.package))
        return await self._publish(checked, result.package) if self._contract.mode == "publication" else checked

    async def _publish(self, checked: Checked, package: Path) -> Checked:
        command, contract = self._config.publish, self._contract
        assert command
        proven = [*proofs.of_features(contract, Built(checked.findings)).values()]
        reason = (
            f"Publishes {package.name} as {publisher.slug(contract)}. It has passed its checks. Features: "
            f"{proven.count('behaviour')} tried, {proven.count('content')} checked only for content, "
            f"{proven.count('none')} unchecked."
        )
        if not await self._step.ask(Action(actions.PUBLISH, shlex.join(command), str(Path.home()), reason)):
            return checked
        self._note("Publishing")
        try:
            url = await publisher.publish(command, contract, package, self._folder.scratch / "published", self._mark)
        except publisher.UnpublishedError as error:
            reason, _, output = evidence.cleaned(str(error), self._step.secrets).partition("\n")
            log.warning("%s is not published. %s It last said: %r", package.name, reason, output[-10_000:])
            return checked.replace(unpublished=f"{reason}\n{output[-_OUTPUT_TAIL_CHARS:]}".strip())
        return checked.replace(url=url)

    async def _send(self, path: Path) -> str:
        self._sent += 1
        return await self._step.requests.send(path, self._sent - 1)

    def _note(self, doing: str) -> None:
        self._step.note(doing=doing)
