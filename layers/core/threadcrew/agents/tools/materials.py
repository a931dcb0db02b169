"""The tools for a bot's skills and knowledge. The pydantic models' docstrings are sent to the language model."""

import asyncio
from functools import cache
from typing import TYPE_CHECKING, Annotated

from pydantic import BaseModel, Field

from threadcrew.agents.tools.clients.failure import ToolFailure
from threadcrew.agents.tools.tool import WORDS, Output, Tool, Toolset
from threadcrew.domain.bots.bot import SKILL_FILE, Bot
from threadcrew.domain.task.transcripts import Source, Transcript
from threadcrew.prompts.excerpts import part
from threadcrew.prompts.fences import fenced, group, joined
from threadcrew.store import Store

if TYPE_CHECKING:
    from threadcrew.domain.text.search_index import Index

_PASSAGES_GIVEN = 6
_DOCUMENTS_NAMED, _FILES_NAMED = 20, 100


class LoadSkill(BaseModel):
    """Read a skill's instructions, or another of its files."""

    name: str
    file: str = SKILL_FILE
    start: Annotated[int, Field(ge=0)] = 0


class SearchKnowledge(BaseModel):
    """Find passages in your documents by keywords, in the documents' language."""

    query: Annotated[str, Field(min_length=1, max_length=400)]


def skills(store: Store, bot: Bot) -> Toolset:
    digests = {skill.name: skill.digest for skill in bot.skills}

    async def run(call: LoadSkill, _: Transcript) -> Output:
        digest = digests.get(call.name)
        if digest is None or (contents := store.bot_versions.contents([digest]).get(digest)) is None:
            raise ToolFailure(WORDS["no_skill"])
        others = ", ".join([path for path in contents.files if path != SKILL_FILE][:_FILES_NAMED])
        listing = others and WORDS["skill_files"].format(files=others)
        if (text := contents.files.get(call.file.removeprefix("./"))) is None:
            raise ToolFailure(joined(WORDS["no_skill_file"], listing))
        return Output(joined(part(text, call.start), call.file == SKILL_FILE and listing))

    listed = group("skills", [fenced("skill", skill.description, skill.name) for skill in bot.skills])
    return Toolset((Tool.of(LoadSkill, run),), (WORDS["skills"], listed), is_needed=True) if digests else Toolset()


def knowledge(store: Store, bot: Bot) -> Toolset:
    @cache
    def indexed() -> tuple[list[tuple[str, str]], "Index"]:
        from threadcrew.domain.text import search_index

        stored = store.bot_versions.contents(document.digest for document in bot.knowledge)
        passages = [
            (document.name, passage)
            for document in bot.knowledge
            if document.digest in stored
            for text in stored[document.digest].files.values()
            for passage in search_index.passages(text)
        ]
        return passages, search_index.Index(map("\n".join, passages))

    async def run(call: SearchKnowledge, _: Transcript) -> Output:
        passages, index = await asyncio.to_thread(indexed)
        found = [passages[position] for position in index.best(call.query, _PASSAGES_GIVEN)]
        text = joined(*(f"[{name}]\n{passage}" for name, passage in found))
        return Output(text or WORDS["nothing_found"], tuple(Source(name) for name, _ in found))

    names = ", ".join(document.name for document in bot.knowledge[:_DOCUMENTS_NAMED])
    told = WORDS["data"], WORDS["knowledge"].format(count=len(bot.knowledge), names=names)
    return Toolset((Tool.of(SearchKnowledge, run),), told, is_needed=True) if bot.knowledge else Toolset()
