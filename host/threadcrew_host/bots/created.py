"""The bots that were created on this host. Each has a workspace from its first step until it is unwanted."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from threadcrew.prompts.fences import joined
from threadcrew.wire import messages
from threadcrew.wire.messages import Work
from threadcrew_host import environment, processes, runtimes
from threadcrew_host.bots import materials, openclaw_agents
from threadcrew_host.bots.workspaces import Made, Register, new_directory
from threadcrew_host.config import NewBots
from threadcrew_host.home import Home
from threadcrew_host.link import Declined
from threadcrew_host.runtimes.contract import AgentFailed, Runner
from threadcrew_host.steps.requests import Requests
from threadcrew_host.trash import Trash, clear

_RETRY_AFTER_S = 60

log = logging.getLogger(__name__)


class CreatedBots:
    def __init__(self, home: Home, allowed: NewBots | None, url: str) -> None:
        self._home = home
        self._allowed = allowed
        self._url = url
        self._register = Register(home)
        self._serial = ""
        self._made: dict[str, Made] = {}
        """The workspaces that belong to the paired deployment, by bot id."""
        self._runners: dict[str, Runner] = {}
        self._removals: dict[str, asyncio.Task[None]] = {}
        self._retry_at: dict[str, float] = {}
        self._preparing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._openclaw = asyncio.Lock()
        """Serialises the `openclaw agents` commands, which all rewrite one configuration file."""

    @property
    def offer(self) -> messages.NewBots | None:
        allowed = self._allowed
        return messages.NewBots(allowed.concurrency, runtimes.capabilities(allowed.runtime)) if allowed else None

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(self._made)

    def belong_to(self, serial: str) -> None:
        if serial != self._serial:
            self._made = {each.id: each for each in self._register.entries() if each.serial == serial}
            self._serial = serial

    async def prepare(self, work: Work, requests: Requests) -> tuple[Runner, Work]:
        """Create or update the bot's workspace. Return its runner, and the work with that workspace in its prompt."""
        workspace, allowed = work.workspace, self._allowed
        assert workspace
        if allowed is None:
            raise AgentFailed("this host takes no created bots. Add new_bots to its host.yaml")
        try:
            async with self._preparing[workspace.id]:
                if self._removals and (workspace.id in self._removals or workspace.id not in self._made):
                    await asyncio.wait(self._removals.values())
                made = self._made.get(workspace.id) or self._enter(allowed, workspace.id, work.bot)
                (directory := Path(made.directory)).mkdir(mode=0o700, exist_ok=True)
                if allowed.runtime == "openclaw" and not made.has_agent:
                    await self._add_agent(allowed, made)
                await materials.supply(directory, workspace, self._register.cache(made), requests)
        except (AgentFailed, Declined, OSError, ValueError) as error:
            raise AgentFailed(f"its workspace could not be made: {error}") from None
        if made.id not in self._runners:
            self._runners[made.id] = runtimes.start(made.name, allowed.bot(directory))
        system = joined(work.system, materials.described(directory, workspace))
        return self._runners[made.id], work.replace(system=system)

    def remove(self, bot: str, steps: Iterable[asyncio.Task[messages.Outcome]]) -> None:
        """Remove a workspace in the background, once these steps end. After a failure, a later sync asks again."""
        if bot in self._made and bot not in self._removals and self._retry_at.get(bot, 0) <= time.monotonic():
            self._removals[bot] = asyncio.create_task(self._remove(bot, list(steps)))

    async def close(self) -> None:
        for removal in self._removals.values():
            removal.cancel()
        await asyncio.gather(*self._removals.values(), return_exceptions=True)
        await asyncio.gather(*(runner.runtime.close() for runner in self._runners.values()))

    def _enter(self, allowed: NewBots, bot_id: str, name: str) -> Made:
        if len(self._made) >= allowed.max_bots:
            raise AgentFailed(f"the host has as many created bots as its max_bots allows ({allowed.max_bots})")
        return self._note(Made(bot_id, name, self._serial, self._url, str(new_directory(allowed.folder, name))))

    def _note(self, made: Made) -> Made:
        self._register.write(made)
        self._made[made.id] = made
        return made

    async def _add_agent(self, allowed: NewBots, made: Made) -> None:
        assert allowed.url
        assert allowed.token
        made = self._note(made.replace(openclaw=allowed.command or ("openclaw",)))
        async with self._openclaw:
            await openclaw_agents.add(made.openclaw, made.name, Path(made.directory))
        await openclaw_agents.until_served(allowed.url, allowed.token, made.name)
        self._note(made.replace(has_agent=True))

    async def _remove(self, bot: str, steps: list[asyncio.Task[messages.Outcome]]) -> None:
        try:
            await asyncio.gather(*steps, return_exceptions=True)
            if runner := self._runners.pop(bot, None):
                await runner.runtime.close()
            await self._erase(self._note(self._made[bot].replace(has_agent=False)))
            log.info("The workspace of %s is removed", self._made.pop(bot).bot)
        except (AgentFailed, OSError) as error:
            self._retry_at[bot] = time.monotonic() + _RETRY_AFTER_S
            log.warning("The workspace of %s could not be removed. Retrying later: %s", self._made[bot].bot, error)
        finally:
            del self._removals[bot]

    async def _erase(self, made: Made) -> None:
        memories = list(self._home.folder("contexts").glob(f"*-{made.name}.json"))
        if memories and self._allowed and self._allowed.runtime == "acp" and not made.openclaw:
            await self._delete_sessions(self._allowed, made, memories)
        for memory in memories:
            memory.unlink()
        await asyncio.to_thread(self._put_away, made)  # before OpenClaw would move it to a trash of its own
        if made.openclaw:
            async with self._openclaw:
                await openclaw_agents.delete(made.openclaw, made.name)
        if Path(made.directory).exists():
            raise OSError(f"{made.directory} holds what cannot be deleted")
        self._register.forget(made)

    def _put_away(self, made: Made) -> None:
        """Move the bot's own work to the trash, and delete the skills and knowledge that it was granted."""
        clear(self._register.cache(made))
        materials.withdraw(Path(made.directory))
        Trash(self._home).put(Path(made.directory), made.name)

    async def _delete_sessions(self, allowed: NewBots, made: Made, memories: list[Path]) -> None:
        """Ask the agent to delete its sessions. A failure is only logged, so that it cannot block the removal."""
        from threadcrew_host.runtimes.acp_agent import Agent

        variables = environment.for_agents() | {processes.MARK: processes.mark_of(self._home, "", made.id)}
        try:
            await Agent(allowed.command, Path(made.directory), variables).delete_sessions(memories)
        except Exception as error:
            log.warning("The agent of %s may have kept its sessions: %r", made.bot, error)
