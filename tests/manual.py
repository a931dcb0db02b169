"""The manual's pages, and the commands and configurations in their blocks."""

import re
import shlex
from functools import cache
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from scripts.reference import GENERATORS, TEMPLATES

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md")), *sorted(ROOT.glob("examples/*/README.md"))]
GENERATED = [DOCS / name for name in GENERATORS]
SHELLS = "sh", "console", "text"
"""In the last two, a command follows a prompt, and the other lines are its output."""
HOSTS_FILE = "# host.yaml"
"""The first line of a configuration that is a host's."""

_PROMPT = re.compile(r"\w*\$ +")


class Line(NamedTuple):
    typed: str
    shown: str = ""


@cache
def blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def hand_written_words():
    """Count the words of the README and each page in `docs/`, like `wc -w`. For a generated page, use its template."""
    sources = {page: TEMPLATES / page.name if page in GENERATED else page for page in sorted(DOCS.glob("*.md"))}
    sources[ROOT / "README.md"] = ROOT / "README.md"
    return {page: len(source.read_text(encoding="utf-8").split()) for page, source in sources.items()}


def fences(page, *languages):
    return [token for token in blocks(page) if token.type == "fence" and token.info in languages]


def lines(page):
    """Return the command lines of a page's blocks, in order."""
    found = []
    for fence in fences(page, *SHELLS):
        if fence.info == "sh":
            found += map(Line, _whole_lines(fence.content))
        else:
            for session in re.split(f"(?m)^{_PROMPT.pattern}", fence.content.replace("\\\n", " "))[1:]:
                found.append(Line(*session.split("\n", 1)))
    return found


def _whole_lines(script):
    """Yield a script's lines, joining those that a backslash or an open quote continues."""
    line = ""
    for piece in script.replace("\\\n", " ").splitlines(keepends=True):
        line += piece
        try:
            words = shlex.split(line, comments=True)
        except ValueError:
            continue
        if words:
            yield line.strip()
        line = ""
    assert not line, f"a quote is never closed: {line}"


def commands(typed):
    """Split a line into the commands that it joins."""
    return [part.strip() for part in re.split(r"&&|;| \| ", re.sub(r"\s+# .*", "", typed))]


def configurations(page, *, of_hosts=False):
    return [fence for fence in fences(page, "yaml") if fence.content.startswith(HOSTS_FILE) == of_hosts]


def furnish(home):
    """Create the folders that the manual's configurations name."""
    for folder in ("work/shop/.git", "bots", "skills/triage", "handbook"):
        (home / folder).mkdir(parents=True)
    (home / "skills/triage/SKILL.md").write_text("---\nname: triage\ndescription: Sorts incidents.\n---\nSort.")
    (home / "handbook/failover.md").write_text("Promote the replica.")
