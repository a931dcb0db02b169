"""Markdown has no superscripts, and without them 10⁶ would read as 106."""

import re

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"
_RAISED = str.maketrans("0123456789+-\N{MINUS SIGN}", SUPERSCRIPTS + "⁻")


def raised(text: str) -> str:
    """What is no number, as in "1st" or "[2]", stays as it is."""
    if re.fullmatch(rf"[{SUPERSCRIPTS}\s]*", translated := text.translate(_RAISED)):
        return translated
    return f"^({text})" if translated[0] in SUPERSCRIPTS else text
