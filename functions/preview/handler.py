"""The previews of static sites, on an origin of their own."""

from typing import Any

from threadcrew.engines.aws.bootstrap import in_lambda
from threadcrew.features.builds.previews.server import Previews

previews = Previews(in_lambda())


def handle(event: dict[str, Any], _context: object) -> dict[str, Any]:
    return previews.handle(event)
