"""Wraps untrusted data in a tag, called a fence. The data stays verbatim, and still cannot close its fence.

A text with anything like a tag in it gets a fence whose name ends in a code that the text does not have. The code
depends on the text alone, so the same text always makes the same prompt, and a provider's cache serves it.
"""

import hashlib
import html
import json
import re
from collections.abc import Callable, Sequence

_LIKE_A_TAG = re.compile(r"<(?:[A-Za-z]|\s{0,20}/)")
_GROUPS = "history|attachments|facts|earlier_results|skills|findings"
_FENCED = re.compile(
    rf"^(?P<opening><(?!(?:{_GROUPS})>)(?P<name>(?P<tag>\w+)(?:-[0-9a-f]{{8}})?)(?: (?:from|at)=.*)?>\n)"
    r"(?P<text>(?s:.*?))(?P<closing>\n</(?P=name)>)",
    re.MULTILINE,
)
_MATERIAL = {
    *("message", "summary", "quote", "attachment", "fact", "result", "report", "sent_back", "tool_output"),
    *("bots", "cards", "skill", "memories", "allowance"),
}
_LONGEST_NAME = 140


def fenced(tag: str, text: str, source: str = "", at: str = "") -> str:
    values = {"from": html.escape(" ".join(source[:_LONGEST_NAME].split())), "at": at}
    attributes = "".join(f' {name}="{value}"' for name, value in values.items() if value)
    name = f"{tag}-{_code_not_in(text)}" if _LIKE_A_TAG.search(text) else tag
    return f"<{name}{attributes}>\n{text}\n</{name}>"


def edit_material(prompt: str, edit: Callable[[str, str, bool], str]) -> str:
    """Rewrite the fenced material in a prompt, but never the request or the instructions.

    `edit` gets a fence's tag, its text, and whether it is the last fence with that tag.
    """
    last = {found["tag"]: found.start() for found in _FENCED.finditer(prompt)}

    def edited(found: re.Match[str]) -> str:
        tag, text = found["tag"], found["text"]
        text = edit(tag, text, last[tag] == found.start()) if tag in _MATERIAL else text
        return found["opening"] + text + found["closing"]

    return _FENCED.sub(edited, prompt)


def group(tag: str, entries: Sequence[str]) -> str:
    return "\n".join([f"<{tag}>", *entries, f"</{tag}>"]) if entries else ""


def quoted_name(name: str) -> str:
    return json.dumps(name[:_LONGEST_NAME], ensure_ascii=False).replace("<", r"\u003c")


def joined(*parts: object) -> str:
    """Join the non-empty strings as paragraphs. Other values are skipped, so `thing and text_about(thing)` works."""
    return "\n\n".join(part for part in parts if part and isinstance(part, str))


def wire_size(text: str) -> int:
    """Return a text's size in bytes as JSON with non-ASCII escaped, which is the most that an SDK sends."""
    return len(json.dumps(text))


def _code_not_in(text: str) -> str:
    digest = hashlib.sha256(text.encode(errors="replace"))
    while (code := digest.hexdigest()[:8]) in text:
        digest.update(b"\0")
    return code
