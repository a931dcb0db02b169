import re


def code_block(text: str, language: str = "") -> str:
    """Wraps text in a Markdown code block, with a fence that nothing in the text can close."""
    fence = backticks_around(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def backticks_around(code: str, fewest: int) -> str:
    """Returns a run of backticks that is longer than any in the code."""
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", code))])
