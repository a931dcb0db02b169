from threadcrew.bots.job import Job
from threadcrew.bots.kit import materials, memory, remote, web
from threadcrew.bots.kit.tool import Kit
from threadcrew.domain.bots import Bot
from threadcrew.domain.catalog import Card


async def assemble(job: Job, bot: Bot, card: Card) -> Kit:
    """Only what the bot was granted. Each tool imports its library when it is first needed."""
    return Kit.joined(
        web.search(job, bot),
        web.fetch(job, bot),
        await remote.kit(job, bot),
        materials.skills(job.store, bot),
        materials.knowledge(job.store, bot),
        memory.kit(job, bot, card),
    )
