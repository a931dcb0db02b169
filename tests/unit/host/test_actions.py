import shlex

import pytest

from threadcrew_host import actions


@pytest.mark.parametrize(
    ("declared", "tool", "command", "kind"),
    [
        ("execute", "bash", "make test", "execute"),
        ("execute", "bash", "make && git -C app push origin main", "publish"),
        ("execute", "bash", "gh pr create --fill", "publish"),
        ("other", "github_create_pull_request", "", "publish"),
        ("other", "github_create_pull_request", '{"body": "See the screenshot"}', "publish"),
        ("execute", "bash", "git push origin fix-screenshot", "publish"),
        ("execute", "bash", "git stash push", "execute"),
        ("execute", "bash", "gh pr view 1", "execute"),
        ("execute", "bash", "screencapture -x a.png", "screen"),
        ("other", "browser_take_screenshot", "", "screen"),
        ("other", "AskUserQuestion", "", "interactive"),
        (None, "canvas", "", "interactive"),
        ("other", "render_html", "", "interactive"),
        ("edit", "write", "canvas/screenshot.py\n+git push", "edit"),
        ("execute", "bash", "gh api repos/a/b/pulls -f head=x", "publish"),
        ("execute", "bash", "gh api repos/a/b/pulls", "execute"),
        ("other", "github_download_workflow_run_artifact", "", "other"),
        ("fetch", "https://example.invalid/canvas", "", "fetch"),
        (None, "weather", "", "other"),
    ],
)
def test_the_kind_of_an_action(declared, tool, command, kind):
    assert actions.kind_of(declared, tool, command) == kind


@pytest.mark.parametrize(
    ("command", "publishes"),
    [
        ("git push", True),
        ("git -C push -c a=b --no-pager push", True),
        ("git subtree push --prefix a o b", True),
        ("glab mr create", True),
        ("git -C push status", False),
        ("git commit -m push", False),
        ("gh pr list", False),
    ],
)
def test_which_calls_the_gate_holds(command, publishes):
    assert actions.publishes(shlex.split(command)) is publishes


def test_a_shells_line_is_split_into_whole_calls():
    calls = actions.calls_in("cd 'a b' && git push --dry-run 2>&1 | tail\nls > out")
    assert calls == [("cd", "a b"), ("git", "push", "--dry-run"), ("tail",), ("ls",)]
