"""The trial requests that test a model. A host sends these too."""

from threadcrew.domain.task.transcripts import ToolCall, ToolSpec
from threadcrew.prompts.fences import fenced
from threadcrew.prompts.texts import TEXTS

_WORDS = TEXTS["trial"]

PLAIN = fenced("request", _WORDS["plain"])
WITH_A_TOOL = fenced("request", _WORDS["tool"])
TOOL = ToolSpec(
    "look_up_tide",
    _WORDS["about_tide"],
    {"type": "object", "properties": {"port": {"type": "string"}}, "required": ["port"]},
)
CALL = ToolCall("call00000", TOOL.name, '{"port": "Dover"}', output=_WORDS["tide"])
