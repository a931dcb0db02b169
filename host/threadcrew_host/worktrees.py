"""A git worktree for each context. Its commits outlive it, on its branch."""

import hashlib
import logging
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from threadcrew.domain.text.code_blocks import code_block
from threadcrew_host.trash import Trash

KEPT_FOR_S = 24 * 3600
LONGEST_DIFF = 12_000
_BASELINE = "threadcrew-baseline"

log = logging.getLogger(__name__)


class GitFailed(Exception):
    pass


class Worktree:
    def __init__(self, folder: Path, repo: Path, context: str) -> None:
        self.path = folder / f"{context}-{hashlib.sha256(bytes(repo)).hexdigest()[:6]}"
        self._repo = repo
        self._branch = f"threadcrew/{context}"

    def enter(self, step: str) -> None:
        """Create the worktree if needed, and record the diff's baseline unless an earlier attempt at this step has."""
        if not self.path.exists():
            is_known = _git(self._repo, "branch", "--list", self._branch)
            start = [str(self.path), self._branch] if is_known else ["-b", self._branch, str(self.path), "HEAD"]
            _git(self._repo, "worktree", "add", "--force", *start)
        os.utime(self.path)
        with suppress(GitFailed, OSError):  # only the diff is lost, and the agent may be asked to fix the repo
            note = self._git_file(_BASELINE)
            if not (note.exists() and note.read_text().startswith(f"{step} ")):
                note.unlink(missing_ok=True)
                note.write_text(f"{step} {self._snapshot()}")

    def changes(self) -> str:
        """Return the diff since the step began, as Markdown, with uncommitted changes and new files."""
        os.utime(self.path)
        before, after = self._git_file(_BASELINE).read_text().rpartition(" ")[2], self._snapshot()
        with tempfile.NamedTemporaryFile("r", encoding="utf-8", errors="replace") as whole:  # any size is possible
            how = "--no-ext-diff", "--no-color", "--stat", "--patch", f"--output={whole.name}"
            _git(self.path, "diff", *how, before, after)
            diff = whole.read(LONGEST_DIFF + 2).removesuffix("\n")
        if len(diff) > LONGEST_DIFF:
            diff = diff[:LONGEST_DIFF] + f"\n…\n$ git diff {before[:12]} {after[:12]}"
        return diff and code_block(diff, "diff")

    def _snapshot(self) -> str:
        """Write a git tree of all the files, through a temporary index that the agent does not see."""
        with tempfile.TemporaryDirectory() as scratch:
            index = shutil.copy2(self._git_file("index"), scratch)
            with suppress(GitFailed):  # such as an unreadable file, or a new repository inside it
                _git(self.path, "add", "--all", "--ignore-errors", GIT_INDEX_FILE=index)
            return _git(self.path, "write-tree", GIT_INDEX_FILE=index)

    def _git_file(self, name: str) -> Path:
        return self.path / _git(self.path, "rev-parse", "--git-path", name)


def idle(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if time.time() - path.stat().st_mtime > KEPT_FOR_S]


def context_of(path: Path) -> str:
    return path.name.rpartition("-")[0]


def remove_if_saved(path: Path, trash: Trash) -> None:
    """Remove a worktree unless it has changed or new files, or a commit on no branch. Ignored files go to the trash."""
    try:
        changed = _git(path, "status", "--porcelain", "--untracked-files=normal")
        if changed or not _git(path, "for-each-ref", "--count=1", "--contains", "HEAD"):
            return
        repo, branch = path / _git(path, "rev-parse", "--git-common-dir"), f"threadcrew/{context_of(path)}"
        # If the agent went to another branch, a follow-up starts from where it got to.
        _git(path, "checkout", "--quiet", "--detach")
        if _git(path, "branch", "--list", branch, "--merged"):
            _git(path, "branch", "--force", branch)
        repo = repo.resolve()
        if _git(path, "status", "--porcelain", "--ignored", "--untracked-files=normal"):
            trash.put(path, f"worktree-{path.name}")
        _git(repo, "worktree", "remove", str(path))
        if _git(repo, "branch", "--list", branch, "--merged"):
            _git(repo, "branch", "--delete", branch)
    except (GitFailed, OSError) as error:
        log.warning("The idle worktree %s could not be removed, and is kept: %s", path, error)


def _git(where: Path, *arguments: str, **environment: str) -> str:
    try:
        run = subprocess.run(
            ["git", "-C", where, "-c", "core.quotePath=false", *arguments],
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=600,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitFailed(f"git {arguments[0]}: {error}") from None
    if run.returncode:
        raise GitFailed(f"git {arguments[0]}: {run.stderr.strip()}")
    return run.stdout.rstrip("\n")
