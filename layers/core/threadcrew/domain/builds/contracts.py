"""What is agreed before any code is written, and what a host finds when it holds the result against that."""

from typing import ClassVar, Literal

from threadcrew.domain.files.file import MB, File
from threadcrew.domain.record import Record
from threadcrew.domain.settings import BUILDER
from threadcrew.domain.task.plans import Role, Step

Mode = Literal["source", "package", "preview", "publication"]
Target = Literal["site", "server", "program", "other"]
"""Static files, an app with a back end, a command-line program, or something that no host has a checker for."""

ARCHIVE, BUILD, TESTS, START, DESKTOP, PHONE = "archive", "build", "tests", "start", "desktop", "phone"
README, LINKS = "readme", "links"
"""What a host checks besides the contract's own checks."""

SANDBOX, SHARED_NETWORK = "bubblewrap", "bubblewrap (shared network)"
"""The whole sandbox, and one that confines only files."""

CauseKind = Literal[
    "empty", "missing", "unreadable", "unpackable", "too_many_files", "too_large", "file_too_large", "bad_path",
    "bad_link", "link_in_site", "secret", "secret_file",
    "no_readme", "exit", "timeout", "not_printed", "no_tests", "failed_tests", "unrunnable",
    "no_index", "not_listening", "no_answer",
    "console_error", "exception", "failed_request", "blocked_request", "blank", "hung", "browser_error",
    "no_element", "not_shown", "no_effect", "value_ignored", "broken_link", "linked_page",
    "server_output", "left_out",
]  # fmt: skip
"""Why a finding can fail. `delivery/texts/` has each under `cause`."""

MAX_CHECKS = 20
MAX_CAUSES = 4
MAX_EVIDENCE_CHARS = 4_000
LARGEST_SITE = 50 * MB
"""Unpacked, for a preview."""
LARGEST_SITE_FILE = 4 * MB
"""A function's response is at most 6 MB, in Base64."""


class Act(Record, frozen=True):
    """What a person would do on a page."""

    do: Literal["click", "fill"]
    on: str
    """A button's or link's text, or a field's label or placeholder."""
    text: str = ""


class Check(Record, frozen=True):
    """With a command, that has to exit with 0. Without, a browser opens the path and acts."""

    name: str
    command: str = ""
    path: str = ""
    """Relative to the site or server."""
    acts: tuple[Act, ...] = ()
    expect: str = ""
    """In the command's output, or visible on the page."""
    feature: str = ""
    """The one of its contract's features that it tries."""
    input: str = ""
    """Text that the command gives the program, and that is expected back."""

    @property
    def has_actions(self) -> bool:
        return bool(self.input if self.command else self.acts)


class Abilities(Record, frozen=True):
    """Of a host that builds."""

    sandbox: str = ""
    """Its name. Empty if the system has none that works."""
    browser: bool = False
    publishes: bool = False
    system: str = ""
    programs: tuple[str, ...] = ()
    """The usual toolchains that a build finds on its path."""
    is_strict: bool = False
    """Whether it tries the effect of a check's actions, counts tests, follows links and asks for a README."""


class Contract(Record, frozen=True, tag="contract"):
    kind: ClassVar[Literal["contract"]] = "contract"
    steps: ClassVar[tuple[Step, ...]] = (Step(BUILDER, Role.BUILD), Step(BUILDER, Role.HANDOVER))

    name: str
    """Of a to z, digits and -."""
    mode: Mode
    target: Target
    features: tuple[str, ...]
    checks: tuple[Check, ...]
    bounds: str
    host: str
    abilities: Abilities
    """As they were promised."""
    build: str = ""
    test: str = ""
    start: str = ""
    """Shell commands, run at the top of the source. A server listens on $PORT, and a program ends by itself."""
    folder: str = "."
    """That holds a site's index.html once it is built."""
    usage: str = ""
    project: str = ""
    report: str = ""
    """The task whose report it builds."""
    report_digest: str = ""
    version: int = 1
    previous: File | None = None
    """The last version's source."""

    @property
    def has_pages(self) -> bool:
        return self.target in ("site", "server")

    @property
    def is_verified(self) -> bool:
        """Whether its host can tell that it works."""
        return self.abilities.browser if self.has_pages else self.target == "program"

    @property
    def required(self) -> list[str]:
        """The findings that have to pass, in the order in which they are made."""
        is_strict, opens_pages = self.abilities.is_strict, self.has_pages and self.abilities.browser
        due = {ARCHIVE: True, README: is_strict, BUILD: self.build, TESTS: self.test, START: self.target != "other"}
        due |= dict.fromkeys((DESKTOP, PHONE), opens_pages)
        due |= dict.fromkeys(map(about_check, range(len(self.checks))), True)
        due[LINKS] = is_strict and opens_pages
        return [about for about, is_due in due.items() if is_due]

    @property
    def commands(self) -> dict[str, str]:
        """Every shell command that a host would run for this contract, by the label that its author sees."""
        labelled = {"build": self.build, "test": self.test, "start": self.start}
        labelled |= {f"check {number}": check.command for number, check in enumerate(self.checks, 1)}
        return {label: command for label, command in labelled.items() if command}

    def check_for(self, about: str) -> Check | None:
        """The one that a finding is about, unless it is about one of the host's own."""
        return next((check for index, check in enumerate(self.checks) if about_check(index) == about), None)


def about_check(index: int) -> str:
    return f"check-{index + 1}"


class Cause(Record, frozen=True):
    """Of a failure, not yet in any language."""

    kind: str
    """A `CauseKind`, or one that only a later host knows."""
    subject: str = ""
    """The file, address, text or number that it is about."""
    output: str = ""
    """What a command or a page has shown."""


class Finding(Record, frozen=True):
    about: str
    passed: bool
    evidence: str = ""
    """For the agent, in English."""
    causes: tuple[Cause, ...] = ()
    count: int = 0
    """Of the tests that have passed, or the links that were followed."""
    has_effect: bool = False
    """Whether the host has seen a check's actions bring about what it expects."""


class Built(Record, frozen=True, tag="built"):
    """One round of a build, by the host program's account. Nothing in it is the agent's word."""

    findings: tuple[Finding, ...] = ()
    """They end at a failure that the rest depend on."""
    source: File | None = None
    package: File | None = None
    """What was started and checked. For a site, its folder."""
    sums: File | None = None
    """The SHA-256 of each file in the two."""
    screenshots: tuple[File, ...] = ()
    url: str = ""
    """Where it is published. The host has fetched that."""
    unpublished: str = ""
    """Why publishing failed. Empty too if it was not approved."""
    round: int = 1

    @property
    def files(self) -> tuple[File, ...]:
        return tuple(filter(None, (self.package, self.source, self.sums, *self.screenshots)))

    def meets(self, contract: Contract) -> bool:
        """A check that the host has not reported on has not passed."""
        passed = {each.about for each in self.findings if each.passed}
        has_files = self.source is not None and (self.package is not None or contract.mode == "source")
        return has_files and passed >= set(contract.required) and all(each.passed for each in self.findings)


class Delivered(Record, frozen=True, tag="delivered"):
    url: str = ""
    """It has been fetched."""
    expires_at: float = 0
    """Of a preview."""
