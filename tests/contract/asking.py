"""One request to a fake provider."""

import asyncio

import msgspec

from tests.fakes.models import KEY
from threadcrew.agents.models.client import Models
from threadcrew.agents.models.request import Prompt
from threadcrew.domain.settings import Model, ModelKey
from threadcrew.domain.task.transcripts import ToolSpec

PROMPT = Prompt("You are writer, a bot.", "<request>\n你好 🎉\n</request>")
LOOK_UP = ToolSpec("wiki__look-up", "Finds a page.", {"type": "object", "properties": {"title": {"type": "string"}}})


def ask(server, through, /, key=KEY, prompt=PROMPT, listener=None, **settings):
    model = msgspec.convert(server.config(through) | settings, Model)
    return asyncio.run(Models().ask(model, ModelKey(key), prompt, listener))
