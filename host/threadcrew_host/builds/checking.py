"""Holds a packed source against its contract. What is started and checked is what would be delivered."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import httpx

from threadcrew.domain.contracts import (
    ARCHIVE,
    BUILD,
    DESKTOP,
    PHONE,
    START,
    TESTS,
    Check,
    Contract,
    Finding,
    about_check,
)
from threadcrew.domain.files import MAX_FILES
from threadcrew.previews.pages import INDEX
from threadcrew_host.builds import archives, contents, evidence, serving
from threadcrew_host.builds.cells import Cell, NotServingError, Ran, Server
from threadcrew_host.builds.chromium import NoBrowserError, has_browser
from threadcrew_host.builds.contents import Unfit
from threadcrew_host.builds.trees import Tree
from threadcrew_host.trays import clear

if TYPE_CHECKING:
    from threadcrew_host.builds.browser import Browser

BUILD_S = 900.0
TESTS_S = 600.0
START_S = 60.0
COMMAND_S = 120.0

_MOST_SCREENSHOTS = MAX_FILES - 3
_FRONT_PAGE = Check("The front page")
_SERVER_CHARS = 1_500


class Verdict(NamedTuple):
    findings: tuple[Finding, ...]
    """Among them a failed one about ARCHIVE if the package is unfit."""
    package: Path | None
    screenshots: list[Path]


async def check(
    contract: Contract,
    source: Path,
    scratch: Path,
    cell: Cell,
    note: Callable[[str], None],
    secrets: Collection[str] = (),
) -> Verdict:
    """Commands run in two directories in `scratch`. What they must not change is beside those."""
    async with AsyncExitStack() as running:
        return await _Examination(contract, scratch, cell, note, secrets, running).of(source)


@dataclass
class _Examination:
    contract: Contract
    scratch: Path
    cell: Cell
    note: Callable[[str], None]
    secrets: Collection[str]
    running: AsyncExitStack

    findings: list[Finding] = field(default_factory=list)
    screenshots: list[Path] = field(default_factory=list)
    package: Path | None = None
    omissions: str = ""
    address: str = ""
    server: Server | None = None
    browser: "Browser | None" = None

    async def of(self, source: Path) -> Verdict:
        try:
            if (directory := await self._build(source)) and await self._start(directory):
                await self._try_out(directory)
        except Unfit as unfit:
            self._record(ARCHIVE, False, f"The package cannot be made from what was built.\n{unfit}")
            self.package = None
        return Verdict(tuple(self.findings), None if self.contract.mode == "source" else self.package, self.screenshots)

    async def _build(self, source: Path) -> Path | None:
        """Gives the directory in which the result is, as its user would have it."""
        contract, built, installed = self.contract, self.scratch / "build", self.scratch / "run"
        await archives.unpack(source, built)
        if contract.build:
            self.note("Building")
            if not await self._run(BUILD, contract.build, built, BUILD_S):
                return None
        await self._pack(built)  # before the tests, which leave their data behind
        if contract.test:
            self.note("Running the tests")
            await self._run(TESTS, contract.test, built, TESTS_S)
        if not self.package:
            return built
        await asyncio.to_thread(clear, built)  # or a package that names this place would work here alone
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
        self.omissions = (await archives.pack(tree, package, rules, self.secrets)).omissions
        self.package = package

    async def _start(self, directory: Path) -> bool:
        if START not in self.contract.required:
            return True
        self.note("Starting it")
        if self.contract.target == "site":
            return self._serve_site(directory)
        if not self.contract.start:
            return self._record(START, False, "The contract has no command that starts it.")
        if self.contract.target == "server":
            return await self._start_server(directory)
        return await self._run(START, self.contract.start, directory, START_S)

    def _serve_site(self, directory: Path) -> bool:
        assert self.package
        self.address = self.running.enter_context(serving.site(self.package))
        if any(path.name == INDEX and path.is_file() for path in directory.iterdir()):
            return self._record(START, True)
        return self._record(START, False, f'There is no {INDEX} in the folder "{self.contract.folder}" once built.')

    async def _start_server(self, directory: Path) -> bool:
        command = self.contract.start
        try:
            self.server = await self.running.enter_async_context(self.cell.serve(command, directory, START_S))
        except NotServingError as error:
            return self._record(START, False, _account(command, error.ran, START_S, "It never listened on $PORT."))
        self.address = f"{self.server.url}/"
        try:
            async with (
                asyncio.timeout(START_S),
                httpx.AsyncClient(trust_env=False, timeout=None) as client,
                client.stream("GET", self.address) as response,
            ):
                passed, answer = not response.is_server_error, f"was answered with {response.status_code}"
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
            passed, answer = False, f"got no answer: {str(error) or f'none came within {START_S:g} s'}"
        return self._record(START, passed, f"$ {command}\nGET / {answer}.")

    async def _try_out(self, directory: Path) -> None:
        for about in (DESKTOP, PHONE):
            if about in self.contract.required:
                self.note(f"Opening it at {about} size")
                await self._visit(about, _FRONT_PAGE)
        for index, each in enumerate(self.contract.checks):
            self.note(f"Checking: {each.name}")
            if each.command:
                await self._run(about_check(index), each.command, directory, COMMAND_S, each.expect)
            elif DESKTOP in self.contract.required:
                await self._visit(about_check(index), each)
            else:
                self._record(about_check(index), False, "It has no command, and there is no page or no browser.")

    async def _run(self, about: str, command: str, directory: Path, limit: float, expect: str = "") -> bool:
        ran = await self.cell.run(command, directory, limit)
        lacks = expect not in evidence.plain(ran.output)
        account = _account(command, ran, limit, f'Its output lacks "{expect}".' if lacks else "")
        return self._record(about, ran.code == 0 and not lacks, account)

    async def _visit(self, about: str, each: Check) -> None:
        if not has_browser():
            raise NoBrowserError("This host no longer has Playwright and a Chromium or Chrome.")
        from threadcrew_host.builds import browser

        self.browser = self.browser or await self.running.enter_async_context(
            browser.launched(self.cell, httpx.URL(self.address).port or 80, self.scratch)
        )
        screen = browser.Screen(390, 844, is_phone=True) if about == PHONE else browser.Screen(1280, 800)
        seen = await self.browser.visit(self.address, each, screen)
        self._record(about, not seen.faults, "\n".join(seen.faults))
        if seen.screenshot and (each is _FRONT_PAGE or seen.faults) and len(self.screenshots) < _MOST_SCREENSHOTS:
            (path := self.scratch / f"{about}.png").write_bytes(seen.screenshot)
            self.screenshots.append(path)

    def _record(self, about: str, passed: bool, account: str = "") -> bool:
        parts = [account]
        if not passed and self.server and (printed := self.server.output.strip()):
            parts.append(f"The server has printed:\n{evidence.cleaned(printed, self.secrets)[-_SERVER_CHARS:]}")
        if not passed and self.omissions and about != TESTS:
            parts.append(f"This was the package, unpacked in a new place. {self.omissions}")
        self.findings.append(evidence.finding(about, passed, "\n".join(parts), self.secrets))
        return passed


def _account(command: str, ran: Ran, limit: float, fault: str) -> str:
    ending = f"It was stopped after {limit:g} s." if ran.code is None else f"It exited with {ran.code}."
    return f"$ {command}\n{ending} {fault}".rstrip() + f"\n{ran.output}"
