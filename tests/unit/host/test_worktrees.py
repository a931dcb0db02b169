import os
import time

import pytest

from tests.machine import git
from threadcrew_host import worktrees
from threadcrew_host.home import Home
from threadcrew_host.trash import Trash


@pytest.fixture
def repo(tmp_path):
    git(tmp_path, "init", "repo")
    (tmp_path / "repo/notes.txt").write_text("one\n")
    git(tmp_path / "repo", "add", ".")
    git(tmp_path / "repo", "commit", "-m", "Start")
    return tmp_path / "repo"


@pytest.fixture
def worktree(tmp_path, repo):
    worktree = worktrees.Worktree(tmp_path / "worktrees", repo, "context")
    worktree.enter("first")
    return worktree


@pytest.fixture
def trash(tmp_path):
    return Trash(Home(tmp_path))


def test_the_ignored_files_of_a_worktree_go_to_the_trash(repo, worktree, trash):
    (repo / ".git/info/exclude").write_text("*.csv\n")
    (worktree.path / "results.csv").write_text("A-NIGHTS-WORK")
    worktrees.remove_if_saved(worktree.path, trash)
    assert [(entry / "results.csv").read_text() for entry in trash.entries()] == ["A-NIGHTS-WORK"]
    assert (worktree.path.exists(), "threadcrew" in git(repo, "branch")) == (False, False)


def test_only_a_worktree_that_has_rested_for_a_day_is_idle(worktree):
    assert worktrees.idle(worktree.path.parent) == []
    os.utime(worktree.path, (0, time.time() - worktrees.KEPT_FOR_S - 1))
    assert worktrees.idle(worktree.path.parent) == [worktree.path]
    worktree.enter("second")
    assert worktrees.idle(worktree.path.parent) == []


def test_a_clean_worktree_goes_with_its_branch(repo, worktree, trash):
    worktrees.remove_if_saved(worktree.path, trash)
    assert (worktree.path.exists(), "threadcrew" in git(repo, "branch")) == (False, False)


@pytest.mark.parametrize("unsaved", ["change", "new file", "commit on no branch"])
def test_unsaved_work_stays(worktree, trash, unsaved):
    (worktree.path / ("new.txt" if unsaved == "new file" else "notes.txt")).write_text("two\n")
    if unsaved == "commit on no branch":
        git(worktree.path, "checkout", "--detach")
        git(worktree.path, "commit", "-am", "Two")
    worktrees.remove_if_saved(worktree.path, trash)
    assert worktree.path.exists()


@pytest.mark.parametrize("branch", [None, "the-agents-own"])
def test_a_follow_up_finds_the_commits_of_a_worktree_that_has_gone(worktree, trash, branch):
    if branch:
        git(worktree.path, "checkout", "-b", branch)
    (worktree.path / "notes.txt").write_text("two\n")
    git(worktree.path, "commit", "-am", "Two")
    worktrees.remove_if_saved(worktree.path, trash)
    assert not worktree.path.exists()
    worktree.enter("second")
    assert (worktree.path / "notes.txt").read_text() == "two\n"


def test_a_diff_has_commits_too_stays_in_its_fence_and_leaves_the_index_alone(worktree):
    (worktree.path / "notes.txt").write_text("```\ncommitted\n")
    git(worktree.path, "commit", "-am", "Two")
    (worktree.path / "zlong.txt").write_text("line\n" * 10_000)
    changes = worktree.changes()
    assert (changes[:9], "+committed" in changes, "$ git diff" in changes[-50:]) == ("````diff\n", True, True)
    assert git(worktree.path, "status", "--porcelain") == "?? zlong.txt\n"


def test_a_diff_has_the_changes_of_the_steps_earlier_attempts_and_not_of_earlier_steps(worktree):
    (worktree.path / "notes.txt").write_text("two\n")
    worktree.enter("first")
    assert "+two" in worktree.changes()
    worktree.enter("second")
    assert worktree.changes() == ""


def test_a_file_that_git_cannot_add_is_left_out(worktree):
    git(worktree.path, "init", "inner")
    worktree.enter("second")
    (worktree.path / "notes.txt").write_text("two\n")
    assert "+two" in worktree.changes()
