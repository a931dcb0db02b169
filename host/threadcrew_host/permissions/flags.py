"""Detects flags that make an agent act without asking, and names the `host.yaml` key that allows them."""

import re
from collections.abc import Sequence
from pathlib import Path

from threadcrew_infra.config.fields import Mistake

KEY = "acts_without_asking"
ADVICE = f"To accept that it acts without approvals, write `{KEY}: true` for it in host.yaml"
ASKS_NOTHING = re.compile(
    r"dangerous|yolo|bypass|full-?(auto|access)|approval_policy\W+never|(allow|trust)-all|auto-approve", re.IGNORECASE
)
"""Matches a flag, or a mode's id, that turns approvals off."""


def check_flags(command: Sequence[str]) -> None:
    names = [Path(word).name for word in command]
    gemini = next((index for index, name in enumerate(names) if name.startswith("gemini")), len(command))
    flag = next((word for word in command[1:] if ASKS_NOTHING.search(word) and "/" not in word), None)
    if "-y" in command[gemini:]:  # before the program's name, it is npx's
        flag = "-y"
    if flag:
        raise Mistake(f"with {flag} the agent asks for nothing. Remove that. {ADVICE}", "command")
