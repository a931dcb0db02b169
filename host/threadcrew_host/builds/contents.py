"""What an archive holds, what it leaves out, and what makes it unfit to send or to unpack."""

import stat
from collections.abc import Collection, Iterable, Mapping

from threadcrew.domain.builds.contracts import LARGEST_SITE, LARGEST_SITE_FILE, CauseKind
from threadcrew.domain.files.file import MB
from threadcrew.domain.record import Record
from threadcrew_host.builds.evidence import Fault
from threadcrew_host.steps import step_directories

MOST_ENTRIES = 50_000
LARGEST_UNPACKED = 500 * MB
LONGEST_PATH = 800
DEEPEST = 64

_MOST_HOPS = 40
_MOST_NAMED = 20
_VERSION_CONTROL = {".git", ".hg", ".svn", ".jj", ".bzr"}
_CACHES = {
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox"),
    *(".cache", ".npm", ".pnpm-store", ".parcel-cache", ".turbo", ".gradle", ".DS_Store"),
}
_DEPENDENCIES = {"node_modules", "bower_components", "__pypackages__", "site-packages"}
_INSTALLED_IN_VENDOR = {"modules.txt", "autoload.php", "bundle"}  # by Go, Composer and Bundler
_GENERATED = {".next", ".nuxt", ".svelte-kit"}


class Unfit(Exception):
    def __init__(self, *faults: Fault) -> None:
        super().__init__("\n".join(_some([each.words for each in faults])))
        self.faults = faults


class Entry(Record, frozen=True):
    path: str
    mode: int
    size: int = 0
    target: str = ""
    """Where the entry points, if it is a symbolic link."""
    is_dependency: bool = False

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)


class Listing(Record, frozen=True):
    entries: list[Entry]
    left_out: list[str]
    """The omitted paths that someone might miss, which excludes version control and caches."""

    @property
    def omissions(self) -> str:
        return f"Left out: {', '.join(_some(self.left_out))}" if self.left_out else ""


class Rules(Record, frozen=True):
    keeps_installed: bool = False
    keeps_links: bool = True
    largest: int = LARGEST_UNPACKED
    largest_file: int = LARGEST_UNPACKED

    def leaves_out(self, folder: str, names: Collection[str]) -> bool:
        """Whether a folder is omitted. A virtual environment always is: its absolute paths break when it moves."""
        is_installed = holds_dependencies(folder, names) or folder in _GENERATED or "CACHEDIR.TAG" in names
        return "pyvenv.cfg" in names or (is_installed and not self.keeps_installed)


SOURCE = Rules()
PACKAGE = Rules(keeps_installed=True)
SITE = Rules(keeps_links=False)
PREVIEW = SITE.replace(largest=LARGEST_SITE, largest_file=LARGEST_SITE_FILE)


def is_always_left_out(name: str) -> bool:
    return name in _VERSION_CONTROL or name in _CACHES or name.startswith(step_directories.PREFIX)


def holds_dependencies(folder: str, names: Collection[str]) -> bool:
    """Whether a folder holds installed packages. A `vendor` that no package manager filled counts as source."""
    is_vendored = folder == "vendor" and not _INSTALLED_IN_VENDOR.isdisjoint(names)
    return folder in _DEPENDENCIES or is_vendored or any(name.endswith(".dist-info") for name in names)


def validated(entries: Iterable[Entry], rules: Rules = SOURCE) -> list[Entry]:
    """Return the entries, or raise `Unfit`. Reading stops at the first entry past a limit."""
    taken: list[Entry] = []
    size = 0
    for entry in entries:
        taken.append(entry)
        if len(taken) > MOST_ENTRIES:
            words = f"It is over the limit of {MOST_ENTRIES:,} files and folders, at {entry.path!r}."
            raise Unfit(Fault("too_many_files", words, f"{MOST_ENTRIES:,}", entry.path))
        if (size := size + entry.size) > rules.largest:
            largest = max(taken, key=lambda each: each.size).path
            limit = f"{rules.largest // MB} MB"
            words = f"It is over the limit of {limit}. The largest file so far is {largest!r}."
            raise Unfit(Fault("too_large", words, limit, largest))
        if not _is_portable(entry.path):
            path = repr(entry.path[:LONGEST_PATH])
            raise Unfit(Fault("bad_path", f"{path} is no path that an archive may hold.", path))
    links = {entry.path: entry.target for entry in taken if entry.is_link}
    if faults := [fault for entry in taken if (fault := _fault(entry, links, rules))]:
        raise Unfit(*faults)
    return taken


def _is_portable(path: str) -> bool:
    parts = path.split("/")
    is_plain = "\\" not in path and not any(c < " " or "\ud800" <= c <= "\udfff" for c in path)
    return is_plain and len(path) <= LONGEST_PATH and len(parts) <= DEEPEST and {"", ".", ".."}.isdisjoint(parts)


def _fault(entry: Entry, links: Mapping[str, str], rules: Rules) -> Fault | None:
    def fault(kind: CauseKind, words: str) -> Fault:
        return Fault(kind, f"{entry.path} {words}.", entry.path)

    if entry.size > rules.largest_file:
        return fault("file_too_large", f"is over the limit of {rules.largest_file // MB} MB for one file")
    if not entry.is_link:
        return None if entry.is_file or entry.is_folder else fault("bad_path", "is no file, folder or link")
    if not _stays_inside(entry.path, links):
        words = "is a link that leaves the directory, or is absolute or circular. Remove it, or use a relative one"
        return fault("bad_link", words)
    if not rules.keeps_links:
        return fault("link_in_site", "is a link, which a site cannot serve. Put a copy in its place")
    return None


def _stays_inside(path: str, links: Mapping[str, str]) -> bool:
    """Whether a link resolves inside the archive. As in the kernel, `..` after a link starts from its target."""
    here: list[str] = []
    ahead, hops = path.split("/")[::-1], 0
    while ahead:
        if (name := ahead.pop()) == "..":
            if not here:
                return False
            here.pop()
        elif (target := links.get("/".join([*here, name]))) is not None:
            hops += 1
            if hops > _MOST_HOPS or target.startswith("/") or len(target) > LONGEST_PATH or not target.isprintable():
                return False
            ahead += target.split("/")[::-1]
        elif name not in ("", "."):
            here.append(name)
    return True


def _some(items: Collection[str]) -> list[str]:
    more = len(items) - _MOST_NAMED
    return [*items][:_MOST_NAMED] + [f"and {more} more"] * (more > 0)
