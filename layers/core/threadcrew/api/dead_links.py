"""A person who follows a link to a file is shown a page where a program gets an error in JSON."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote


def is_followed(event: Mapping[str, Any]) -> bool:
    """Whether a browser has gone to a file's link. It asks for HTML only then, and not for an image in a page."""
    is_to_a_file = event["requestContext"]["http"]["method"] == "GET" and "/files/" in event["rawPath"]
    return is_to_a_file and "text/html" in event["headers"].get("accept", "")


def page_for(code: str) -> str:
    return f"/#/no-file/{quote(code)}"
