"""The crew as an MCP server."""

import os
from typing import Any

from threadcrew.api.mcp import endpoint
from threadcrew.engines.aws.bootstrap import on_aws
from threadcrew.engines.aws.clients import BotocoreClients

deployment = on_aws(BotocoreClients(needs=("lambda", "sqs")), os.environ)


def handle(event: dict[str, Any], _context: object) -> dict[str, Any]:
    return endpoint.handle(deployment, event)
