"""Reads a prompt as a model is told to: a fence ends only at the closing tag with its own code."""

import re

_FENCE = re.compile(
    r"^<(?!history>|attachments>|facts>|earlier_results>|skills>|findings>)((\w+)(?:-[0-9a-f]{8})?)[^<>\n]*>\n"
    r"(.*?)</\s*\1\s*>",
    re.MULTILINE | re.DOTALL | re.IGNORECASE,
)


def fences(prompt):
    """Pairs of a tag and its text."""
    return [(found[2], found[3].removesuffix("\n")) for found in _FENCE.finditer(prompt)]


def texts_in(tag, prompt):
    return [text for each, text in fences(prompt) if each == tag]


def outside_fences(prompt):
    return _FENCE.sub("", prompt)
