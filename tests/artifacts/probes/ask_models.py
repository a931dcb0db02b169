"""Puts one question to each of the given models, and prints the answers."""

import asyncio
import json
import sys

import msgspec

from threadcrew.agents.models.client import Models
from threadcrew.agents.models.request import Prompt
from threadcrew.domain.settings import Model, ModelKey

prompt = Prompt("You are writer, a bot.", "<request>\nhello\n</request>")
replies = [
    asyncio.run(Models().ask(msgspec.convert(config, Model), ModelKey(config.get("api_key")), prompt))
    for config in map(json.loads, sys.argv[1:])
]
print(json.dumps([str(reply.failure) if reply.failure else reply.text for reply in replies]))
