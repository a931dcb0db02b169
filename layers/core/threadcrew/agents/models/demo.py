"""The built-in demo model. It shows what a bot was given, so that the whole path can be tried without a key."""

import textwrap
from collections.abc import Sequence

from threadcrew.domain.messages.message import Message
from threadcrew.domain.messages.routing import leading_names
from threadcrew.domain.settings import Language
from threadcrew.domain.task.task import FinishedStep
from threadcrew.prompts.texts import TEXTS


def answer(bot: str, message: Message, earlier: Sequence[FinishedStep], language: Language) -> str:
    texts = TEXTS["demo"]
    request = " ".join(leading_names(message.text)[1].split())
    # Escaped, or a request that opens a reasoning tag would take the rest of the answer with it.
    request = textwrap.wrap(request, 200, max_lines=1, placeholder="…")[0].replace("<", "&lt;") if request else ""
    given = texts[f"{language}_earlier"].format(bots=", ".join(step.bot for step in earlier)) if earlier else ""
    return str(texts[language].format(bot=bot, request=request, earlier=given))
