"""Generates the manual's reference pages from the code. A page's template holds what belongs to no one declaration."""

import re
from pathlib import Path

from scripts.reference import api, commands, configuration

TEMPLATES = Path(__file__).with_name("templates")
DOCS = Path(__file__).parents[2] / "docs"
GENERATORS = {
    "configuration.md": configuration.of_stack,
    "host-configuration.md": configuration.of_host,
    "command-line.md": commands.parts,
    "api-reference.md": api.parts,
}
NOTICE = "*`make docs` generates this page from the code and from `scripts/reference/templates/{}`. Do not edit it.*"

_PLACEHOLDER = re.compile(r"^\{\{(\w+)}}$", re.MULTILINE)


def page(name: str) -> str:
    """Renders a page. In its template, `{{NAME}}` stands for that part, and `{{rest}}` for all the others."""
    title, template = (TEMPLATES / name).read_text(encoding="utf-8").split("\n", 1)
    parts, placed = GENERATORS[name](), _PLACEHOLDER.findall(template)
    parts["rest"] = "\n\n".join(f"## {heading}\n\n{text}" for heading, text in parts.items() if heading not in placed)
    text = _PLACEHOLDER.sub(lambda found: parts[found[1]], template)
    return re.sub(r"\n{3,}", "\n\n", f"{title}\n\n{NOTICE.format(name)}\n{text}").rstrip() + "\n"
