"""Web search and page fetch. The docstrings of the forms are sent to the model."""

from functools import partial
from typing import Annotated

from pydantic import BaseModel, Field

from threadcrew.bots import provenance
from threadcrew.bots.job import Job
from threadcrew.bots.kit.loading import load
from threadcrew.bots.kit.tool import WORDS, Kit, Output, Situation, Tool
from threadcrew.domain.bots import FETCH, SEARCH, Bot, covers
from threadcrew.domain.phrases import phrase
from threadcrew.domain.redaction import redact
from threadcrew.domain.settings import SEARCH_KEY
from threadcrew.domain.transcripts import Source
from threadcrew.prompts.fences import joined
from threadcrew.tools.failure import ToolFailure


class WebSearch(BaseModel):
    """Search the web."""

    query: Annotated[str, Field(min_length=1, max_length=400)]


class FetchPage(BaseModel):
    """Read a public web page. Give its URL exactly as you found it."""

    url: Annotated[str, Field(max_length=2_000)]


def search(job: Job, bot: Bot) -> Kit:
    if not covers(bot.tools, SEARCH):
        return Kit()
    provider = job.deployment.settings.search
    key = job.tool_key(SEARCH_KEY, provider.url) if provider else None
    if provider is None or key is None:
        job.notes.append(phrase("tool.not_configured", name=SEARCH))
        return Kit()

    async def run(call: WebSearch, _: Situation) -> Output:
        await load("searching")
        from threadcrew.tools import searching

        found = await searching.search(provider, key.api_key, call.query)
        hits = [searching.Hit(*(redact(text, key.secrets) for text in hit)) for hit in found]
        sources = tuple(Source(hit.title, hit.url) for hit in hits)
        return Output(joined(*map("\n".join, hits)) or WORDS["nothing_found"], sources)

    return Kit((Tool.of(WebSearch, run, SEARCH),), (WORDS["data"], WORDS["cite_pages"]), is_needed=True)


def fetch(job: Job, bot: Bot) -> Kit:
    if not covers(bot.tools, FETCH):
        return Kit()
    return Kit((Tool.of(FetchPage, partial(_fetch, job), FETCH),), (WORDS["data"], WORDS["cite_pages"]), is_needed=True)


async def _fetch(job: Job, call: FetchPage, situation: Situation) -> Output:
    if not provenance.may_fetch(call.url, situation.prompt, situation.transcript):
        raise ToolFailure(WORDS["url_not_given"])
    await load("pages")
    from threadcrew.tools import pages

    page = await pages.fetch(call.url, job.deployment.converter)
    source = Source(page.title, call.url, was_read=True)
    return Output(joined(page.url, page.title, page.text), (source,))
