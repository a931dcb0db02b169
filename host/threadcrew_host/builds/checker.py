"""Checks a source archive against its contract, by running the very package that would be delivered.

A failed `archive`, `build` or `start` ends the check. After other failures the rest still runs, so that the agent
learns all faults at once. Each finding has up to 4,000 characters of evidence. Screenshots show up to three screens of
the front page, and of the first five failed checks.
"""

import asyncio
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import httpx2

from threadcrew.domain.builds import contracts
from threadcrew.domain.builds.contracts import CauseKind, Check, Contract, Finding, about_check
from threadcrew.features.builds.previews.pages import INDEX
from threadcrew_host.builds import archives, contents, evidence, runners, servers
from threadcrew_host.builds.children import Ran
from threadcrew_host.builds.chromium import NoBrowserError, has_browser
from threadcrew_host.builds.contents import Unfit
from threadcrew_host.builds.evidence import Fault
from threadcrew_host.builds.fresh_values import FreshValues
from threadcrew_host.builds.sandbox_instances import NotServingError, SandboxInstance, Server
from threadcrew_host.builds.swaps import Reaction, Swap, overall
from threadcrew_host.builds.trees import Tree
from threadcrew_host.trash import clear

if TYPE_CHECKING:
    from threadcrew_host.builds.browser import Browser
    from threadcrew_host.builds.visits import VisitResult

BUILD_S = 900.0
TESTS_S = 600.0
START_S = 60.0
COMMAND_S = 120.0

_FRONT_PAGE = Check("The front page")
_SERVER_CHARS = 1_500
_NO_README = Fault("no_readme", "There is no README.md at the top that says, below its title, how to run and use it.")
_NO_TESTS = (
    'Its output reports no test that passed. Write tests, and have the command print their number, as "3 passed".'
)
_FAILED_TESTS = "Its output reports tests that failed. Make them pass."
_README = re.compile(r"(?i)readme(?:\.(?:md|markdown|txt|rst))?")


class CheckResult(NamedTuple):
    findings: tuple[Finding, ...]
    """The finding of each check that ran. If the package cannot be packed, a failed finding about ARCHIVE says so."""
    package: Path | None
    screenshots: list[Path]


class _Revisit(NamedTuple):
    """A page check that has passed, and is due again with other numbers, dates or choices."""

    finding: Finding
    check: Check
    fresh: FreshValues
    swaps: list[list[Swap]]


async def check(
    contract: Contract,
    source: Path,
    scratch: Path,
    sandbox: SandboxInstance,
    note: Callable[[str], None],
    secrets: Collection[str] = (),
) -> CheckResult:
    """Run every check. Commands write only to `build` and `run` in `scratch`, so they cannot change the package."""
    async with AsyncExitStack() as running:
        return await _Checker(contract, scratch, sandbox, note, secrets, running).of(source)


@dataclass
class _Checker:
    contract: Contract
    scratch: Path
    sandbox: SandboxInstance
    note: Callable[[str], None]
    secrets: Collection[str]
    running: AsyncExitStack

    findings: list[Finding] = field(default_factory=list)
    screenshots: list[Path] = field(default_factory=list)
    package: Path | None = None
    omissions: Fault | None = None
    fresh: FreshValues = field(default_factory=FreshValues)
    revisits: list[_Revisit] = field(default_factory=list)
    address: str = ""
    server: Server | None = None
    browser: "Browser | None" = None

    async def of(self, source: Path) -> CheckResult:
        try:
            if (directory := await self._build(source)) and await self._start(directory):
                await self._run_checks(directory)
        except Unfit as unfit:
            words = f"The package cannot be made from what was built.\n{unfit}"
            self.findings.append(evidence.finding(contracts.ARCHIVE, False, words, self.secrets, unfit.faults))
            self.package = None
        package = None if self.contract.mode == "source" else self.package
        return CheckResult(tuple(self.findings), package, self.screenshots)

    async def _build(self, source: Path) -> Path | None:
        """Build, pack and test. Return the directory with the result as a user would unpack it, or None on failure."""
        contract, built, installed = self.contract, self.scratch / "build", self.scratch / "run"
        await archives.unpack(source, built)
        if contracts.README in contract.required:
            self._record(contracts.README, [] if _has_readme(built) else [_NO_README])
        if contract.build:
            self.note("Building")
            if not await self._run(contracts.BUILD, contract.build, built, BUILD_S):
                return None
        await self._pack(built)  # before the tests, which leave their data behind
        if contract.test:
            self.note("Running the tests")
            await self._test(built)
        if not self.package:
            return built
        await asyncio.to_thread(clear, built)  # so that a package which depends on this path fails
        await archives.unpack(self.package, installed)
        return installed

    async def _pack(self, built: Path) -> None:
        contract = self.contract
        if contract.target == "site":
            tree = Tree(built, contract.folder)
            rules = contents.PREVIEW if contract.mode == "preview" else contents.SITE
        elif contract.mode == "source":
            return
        else:
            tree, rules = Tree(built), contents.PACKAGE
        self.note("Packing")
        package = self.scratch / archives.package_name(contract)
        if (listing := await archives.pack(tree, package, rules, self.secrets)).left_out:
            words = f"This was the package, unpacked in a new place. {listing.omissions}"
            self.omissions = Fault("left_out", words, output="\n".join(listing.left_out))
        self.package = package

    async def _start(self, directory: Path) -> bool:
        if contracts.START not in self.contract.required:
            return True
        self.note("Starting it")
        if self.contract.target == "site":
            return self._serve_site(directory)
        if not self.contract.start:
            return self._record(contracts.START, [Fault("unrunnable", "The contract has no command that starts it.")])
        if self.contract.target == "server":
            return await self._start_server(directory)
        return await self._run(contracts.START, self.contract.start, directory, START_S)

    def _serve_site(self, directory: Path) -> bool:
        assert self.package
        self.address = self.running.enter_context(servers.site(self.package))
        if any(path.name == INDEX and path.is_file() for path in directory.iterdir()):
            return self._record(contracts.START, [])
        words = f'There is no {INDEX} in the folder "{self.contract.folder}" once built.'
        return self._record(contracts.START, [Fault("no_index", words, self.contract.folder)])

    async def _start_server(self, directory: Path) -> bool:
        command = self.contract.start
        try:
            self.server = await self.running.enter_async_context(self.sandbox.serve(command, directory, START_S))
        except NotServingError as error:
            fault = _fault("not_listening", command, error.ran, START_S, "It never listened on $PORT.")
            return self._record(contracts.START, [fault])
        self.address = f"{self.server.url}/"
        try:
            async with (
                asyncio.timeout(START_S),
                httpx2.AsyncClient(trust_env=False, timeout=None) as client,
                client.stream("GET", self.address) as response,
            ):
                if not response.is_server_error:
                    return self._record(contracts.START, [])
                answer, shown = f"was answered with {response.status_code}", f"HTTP {response.status_code}"
        except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
            answer, shown = f"got no answer: {str(error) or f'none came within {START_S:g} s'}", str(error)
        return self._record(contracts.START, [Fault("no_answer", f"$ {command}\nGET / {answer}.", output=shown)])

    async def _run_checks(self, directory: Path) -> None:
        for about in (contracts.DESKTOP, contracts.PHONE):
            if about in self.contract.required:
                self.note(f"Opening it at {about} size")
                await self._visit(about, _FRONT_PAGE)
        for index, each in enumerate(self.contract.checks):
            self.note(f"Checking: {each.name}")
            if each.command:
                await self._try_command(about_check(index), each, directory)
            elif contracts.DESKTOP in self.contract.required:
                await self._visit(about_check(index), each)
            else:
                words = "It has no command, and there is no page or no browser."
                self._record(about_check(index), [Fault("unrunnable", words)])
        for revisit in self.revisits:  # after all checks, since the other values stay in a server's data
            self.note(f"Checking with other values: {revisit.check.name}")
            self.findings[self.findings.index(revisit.finding)] = await self._revisit(revisit)
        if contracts.LINKS in self.contract.required:  # last, as a server's link may change its data
            self.note("Following its links")
            await self._follow_links()

    async def _run(self, about: str, command: str, directory: Path, limit: float) -> bool:
        return self._record(about, _ending(command, await self.sandbox.run(command, directory, limit), limit))

    async def _test(self, directory: Path) -> None:
        command = self.contract.test
        ran = await self.sandbox.run(command, directory, TESTS_S)
        output = evidence.plain(ran.output)
        count, faults = runners.passed_tests(output), _ending(command, ran, TESTS_S)
        if not faults and runners.reports_failure(output):
            faults = [_fault("failed_tests", command, ran, TESTS_S, _FAILED_TESTS)]
        elif not (faults or count):
            faults = [_fault("no_tests", command, ran, TESTS_S, _NO_TESTS)]
        self._record(contracts.TESTS, faults, count=count)

    async def _try_command(self, about: str, each: Check, directory: Path) -> None:
        self.fresh.note(each.input, each.expect)
        command, expect = self.fresh.applied(each.command), self.fresh.applied(each.expect)
        ran = await self.sandbox.run(command, directory, COMMAND_S)
        faults = _ending(command, ran, COMMAND_S)
        if not faults and expect not in evidence.plain(ran.output):
            faults = [_fault("not_printed", command, ran, COMMAND_S, f'Its output lacks "{expect}".', expect)]
        self._record(about, faults, has_effect=bool(each.input) and self.fresh.is_in(expect))

    async def _visit(self, about: str, each: Check) -> None:
        fresh = self._fresh_for_a_visit()
        seen = await self._open(each, fresh, is_phone=about == contracts.PHONE)
        if self._record(about, seen.faults, has_effect=seen.has_effect) and seen.swaps:
            self.revisits.append(_Revisit(self.findings[-1], each, fresh, seen.swaps))
        has_room = len(self.screenshots) < contracts.MAX_SCREENSHOTS
        if seen.screenshot and (each is _FRONT_PAGE or seen.faults) and has_room:
            (path := self.scratch / f"{about}.png").write_bytes(seen.screenshot)
            self.screenshots.append(path)

    async def _revisit(self, revisit: _Revisit) -> Finding:
        """Return the check's final finding. Its feature stays tried only if the page is seen to use what is typed."""
        finding, check, fresh, _ = revisit
        is_followed = fresh.is_in(fresh.applied(check.expect))
        for swaps in revisit.swaps:
            reactions = await self._reactions(revisit, swaps)
            if (reaction := overall(reactions)) == "follows":
                is_followed = True
            elif reaction == "ignores":
                fault = _ignored(reactions["ignores"])
                return evidence.finding(finding.about, False, fault.words, self.secrets, [fault])
        return finding.replace(has_effect=finding.has_effect and is_followed)

    async def _reactions(self, revisit: _Revisit, swaps: list[Swap]) -> dict[Reaction, Swap]:
        """Tries other values for one that was typed, until the page follows one."""
        from threadcrew_host.builds.browser import DESKTOP_SCREEN

        assert self.browser
        reactions: dict[Reaction, Swap] = {}
        for swap in (each._replace(keeps_data=self.contract.target == "server") for each in swaps):
            reaction = await self.browser.revisit(self.address, revisit.check, DESKTOP_SCREEN, revisit.fresh, swap)
            reactions[reaction] = swap
            if "follows" in reactions:
                break
        return reactions

    async def _follow_links(self) -> None:
        from threadcrew_host.builds import links

        followed = await links.follow(
            self.address, lambda path: self._open(Check("A linked page", path=path), self._fresh_for_a_visit())
        )
        self._record(contracts.LINKS, followed.faults, count=followed.links)

    def _fresh_for_a_visit(self) -> FreshValues:
        """Share fresh values between visits only for a server, since a static site keeps no data."""
        return self.fresh if self.server else FreshValues()

    async def _open(self, each: Check, fresh: FreshValues, *, is_phone: bool = False) -> "VisitResult":
        if not has_browser():
            raise NoBrowserError("This host no longer has Playwright and a Chromium or Chrome.")
        from threadcrew_host.builds import browser

        if self.browser is None:
            port = httpx2.URL(self.address).port
            assert port
            self.browser = await self.running.enter_async_context(browser.launched(self.sandbox, port, self.scratch))
        screen = browser.PHONE_SCREEN if is_phone else browser.DESKTOP_SCREEN
        return await self.browser.visit(self.address, each, screen, fresh)

    def _record(self, about: str, faults: Sequence[Fault], *, count: int = 0, has_effect: bool = False) -> bool:
        """Adds the finding of a check, and returns whether the check passed: it did if it has no fault."""
        if not faults:
            self.findings.append(Finding(about, True, count=count, has_effect=has_effect))
            return True
        faults = [*faults]
        if self.server and (printed := evidence.cleaned(self.server.process.output, self.secrets)[-_SERVER_CHARS:]):
            faults.append(Fault("server_output", f"The server has printed:\n{printed}", output=printed))
        if self.omissions and about != contracts.TESTS:
            faults.append(self.omissions)
        words = "\n".join(each.words for each in faults)
        self.findings.append(evidence.finding(about, False, words, self.secrets, faults))
        return False


def _has_readme(directory: Path) -> bool:
    """Whether a README has more than headings. No command has run here yet, so no link leads out of the directory."""
    texts = (path.read_bytes() for path in directory.iterdir() if _README.fullmatch(path.name) and path.is_file())
    return any(line.strip() and not line.startswith(b"#") for text in texts for line in text.splitlines())


def _ignored(swap: Swap) -> Fault:
    words = (
        f'The page shows "{swap.expected}" also when "{swap.other}" is entered in place of "{swap.typed}". '
        "What it shows has to come from what is entered."
    )
    return Fault("value_ignored", words, swap.expected, f"{swap.typed} → {swap.other}")


def _ending(command: str, ran: Ran, limit: float) -> list[Fault]:
    """Return the fault for a timeout or a non-zero exit code, if there is one."""
    if ran.code is None:
        return [_fault("timeout", command, ran, limit, subject=f"{limit:g}")]
    return [_fault("exit", command, ran, limit, subject=str(ran.code))] if ran.code else []


def _fault(kind: CauseKind, command: str, ran: Ran, limit: float, words: str = "", subject: str = "") -> Fault:
    ending = f"It was stopped after {limit:g} s." if ran.code is None else f"It exited with {ran.code}."
    account = f"$ {command}\n{ending} {words}".rstrip() + f"\n{ran.output}"
    return Fault(kind, account, subject, f"$ {command}\n{ran.output}")
