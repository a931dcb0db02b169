"""A build's contract, which is agreed before any code is written, and a host's findings about the result."""

from typing import ClassVar, Literal

from threadcrew.domain.files.file import MAX_FILES, MB, File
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
"""The names of the full sandbox, and of one that confines only files."""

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
MAX_SCREENSHOTS = MAX_FILES - 3  # the package, the source and their sums are files too
MAX_EVIDENCE_CHARS = 4_000
LARGEST_SITE = 50 * MB
"""The largest unpacked size of a site that can be previewed."""
LARGEST_SITE_FILE = 4 * MB
"""The largest file in a preview. It is sent in Base64, and a function's response has at most 6 MB."""


class Act(Record, frozen=True):
    """What a person would do on a page."""

    do: Literal["click", "fill"]
    on: str
    """A button's or link's text, or a field's label or placeholder."""
    text: str = ""


class Check(Record, frozen=True):
    """An acceptance check. Its command must exit with 0. Without one, a browser opens the path and does the acts."""

    name: str
    command: str = ""
    path: str = ""
    """The page to open, relative to the site or server."""
    acts: tuple[Act, ...] = ()
    expect: str = ""
    """Text that must be in the command's output, or visible on the page."""
    feature: str = ""
    """The feature of the contract that this check tries."""
    input: str = ""
    """Text that the command gives the program, and that is expected back."""

    @property
    def has_actions(self) -> bool:
        return bool(self.input if self.command else self.acts)


class Abilities(Record, frozen=True):
    """What a host can do for a build."""

    sandbox: str = ""
    """The sandbox's name, or empty if none works on the host."""
    browser: bool = False
    publishes: bool = False
    system: str = ""
    programs: tuple[str, ...] = ()
    """The usual toolchains that a build finds on its path."""
    is_strict: bool = False
    """Whether the host tests the effect of a check's actions, counts tests, follows links and asks for a README."""


class Contract(Record, frozen=True, tag="contract"):
    kind: ClassVar[Literal["contract"]] = "contract"
    steps: ClassVar[tuple[Step, ...]] = (Step(BUILDER, Role.BUILD), Step(BUILDER, Role.HANDOVER))

    name: str
    """The software's name, in a to z, digits and `-`."""
    mode: Mode
    target: Target
    features: tuple[str, ...]
    checks: tuple[Check, ...]
    bounds: str
    host: str
    abilities: Abilities
    """The host's abilities when the contract was drafted."""
    build: str = ""
    test: str = ""
    start: str = ""
    """Shell commands, run at the top of the source. A server listens on $PORT, and a program ends by itself."""
    folder: str = "."
    """The folder that holds a site's index.html once it is built."""
    usage: str = ""
    project: str = ""
    report: str = ""
    """The id of the task whose report is built."""
    report_digest: str = ""
    version: int = 1
    previous: File | None = None
    """The last version's source."""

    @property
    def has_pages(self) -> bool:
        return self.target in ("site", "server")

    @property
    def is_verified(self) -> bool:
        """Whether the host can check that the software works."""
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
        """Return the check that a finding is about, or None for the host's built-in checks."""
        return next((check for index, check in enumerate(self.checks) if about_check(index) == about), None)


def about_check(index: int) -> str:
    return f"check-{index + 1}"


class Cause(Record, frozen=True):
    """Why a finding failed, in a form that can be put into any language."""

    kind: str
    """A `CauseKind`, or one that only a later host knows."""
    subject: str = ""
    """The file, address, text or number that the failure is about."""
    output: str = ""
    """What a command or a page has shown."""


class Finding(Record, frozen=True):
    about: str
    passed: bool
    evidence: str = ""
    """What went wrong, for the agent, in English."""
    causes: tuple[Cause, ...] = ()
    count: int = 0
    """How many tests passed, or how many links were followed."""
    has_effect: bool = False
    """Whether the host has seen a check's actions bring about what it expects."""


class Built(Record, frozen=True, tag="built"):
    """The result of one round, as the host program reports it. Nothing in it is the agent's claim."""

    findings: tuple[Finding, ...] = ()
    """The findings, up to the first failure that the remaining checks depend on."""
    source: File | None = None
    package: File | None = None
    """The archive that was started and checked. For a site, it holds the contract's `folder`."""
    sums: File | None = None
    """The SHA-256 of each file in the source and the package."""
    screenshots: tuple[File, ...] = ()
    url: str = ""
    """The published address, which the host has fetched."""
    unpublished: str = ""
    """Why publishing failed. It is empty if publishing was not approved."""
    round: int = 1

    @property
    def files(self) -> tuple[File, ...]:
        return tuple(filter(None, (self.package, self.source, self.sums, *self.screenshots)))

    def meets(self, contract: Contract) -> bool:
        """Whether the round fulfils the contract. A check that the host did not report counts as failed."""
        passed = {each.about for each in self.findings if each.passed}
        has_files = self.source is not None and (self.package is not None or contract.mode == "source")
        return has_files and passed >= set(contract.required) and all(each.passed for each in self.findings)


class Delivered(Record, frozen=True, tag="delivered"):
    url: str = ""
    """The address of the preview or publication, which has been fetched."""
    expires_at: float = 0
    """When the preview expires, or 0 if there is none."""
