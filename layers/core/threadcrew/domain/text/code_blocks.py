import re


def code_block(text: str, language: str = "") -> str:
    """Wraps text in a Markdown code block, with a fence that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
