from threadcrew.agents.job import Job
from threadcrew.agents.tools import materials, mcp_tools, memory, web
from threadcrew.agents.tools.tool import Kit
from threadcrew.domain.bots.bot import Bot
from threadcrew.domain.bots.catalog import Card


async def assemble(job: Job, bot: Bot, card: Card) -> Kit:
    """Only what the bot was granted. Each tool imports its library when it is first needed."""
    return Kit.joined(
        web.search(job, bot),
        web.fetch(job, bot),
        await mcp_tools.kit(job, bot),
        materials.skills(job.store, bot),
        materials.knowledge(job.store, bot),
        memory.kit(job, bot, card),
    )
