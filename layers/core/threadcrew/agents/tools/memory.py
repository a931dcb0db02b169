"""The tools for a bot's memory. The pydantic models' docstrings are sent to the language model."""

import asyncio
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, StringConstraints

from threadcrew.agents.context import audience
from threadcrew.agents.job import Job
from threadcrew.agents.tools.clients.failure import ToolFailure
from threadcrew.agents.tools.tool import WORDS, Output, Tool, Toolset
from threadcrew.domain.bots import bot as bots
from threadcrew.domain.bots.bot import EVERY_BOT, MAX_MEMORIES, MAX_MEMORY_CHARS, Bot, Memory
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.connections import personal
from threadcrew.domain.messages.message import Address, place_of
from threadcrew.domain.people.person import identity
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.task import Task
from threadcrew.domain.task.transcripts import Transcript, Turn
from threadcrew.domain.text.protocol import strip_protocol
from threadcrew.domain.text.redaction import redact_command
from threadcrew.platforms import circle_of
from threadcrew.prompts.fences import fenced, joined, wire_size
from threadcrew.prompts.texts import TEXTS
from threadcrew.tasks import personal_memories

Learnt = tuple[Memory | bots.Forget, ...]

MAX_CHANGES = 10
"""The most changes in one step. They are committed with its answer, in a transaction of at most 100 items."""
_BYTES_IN_PROMPT = 1_600  # a plain question's request stays under 8 KB however much a bot remembers
_BYTES_BESIDE_CARDS = 600  # the concierge's request also has the bots' cards and its decisions
_RECALLED = 15


class Remember(BaseModel):
    """Keep one lasting fact that the author gave. One about them is for their requests alone."""

    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_MEMORY_CHARS)]
    about: Literal["author", "room"]


class Forget(BaseModel):
    """Drop a memory that is wrong or unwanted."""

    id: str


class Recall(BaseModel):
    """Search by keywords: you remember more than <memories> shows."""

    query: str


async def toolset(job: Job, bot: Bot, card: Card) -> Toolset:
    if not bot.memory or job.task.current.role is Role.TRIAL or job.task.author.home:
        return Toolset()
    access = _MemoryAccess(job, card)
    await access.add_from_other_rooms()
    shown = _fitting(access.readable, _BYTES_BESIDE_CARDS if bot.name == CONCIERGE else _BYTES_IN_PROMPT)
    may_change = not (job.task.author.via_agent or job.task.features.firing)
    offered = (
        (Tool.of(Remember, access.remember), may_change),
        (Tool.of(Forget, access.forget), may_change and any(memory.room for memory in access.readable)),
        (Tool.of(Recall, access.recall), len(shown) < len(access.readable)),
    )
    tools = tuple(tool for tool, is_useful in offered if is_useful)
    if not shown:
        return Toolset(tools)
    return Toolset(tools, (WORDS["memories"],), (fenced("memories", "\n".join(shown)),))


def notes(learnt: Learnt) -> list[Phrase]:
    """Return a note for each change, so that no memory changes unseen. It says where a new one will be used."""
    return [phrase(_note_key(change), text=_subject(change).text) for change in learnt]


def _note_key(change: Memory | bots.Forget) -> str:
    if isinstance(change, bots.Forget):
        return "memory.forgotten"
    if change.follows:
        return "memory.kept_to_follow"
    return "memory.kept_for_author" if change.person else "memory.kept_for_room"


def with_words_beside(turns: Sequence[Turn], last_words: str) -> str:
    """Prefix the answer with any text that the model wrote beside a change to its memory, unless it has repeated it.

    Models often answer and call `remember` in the same turn.
    """
    texts = dict.fromkeys(turn.text.strip() for turn in turns if any(call.changed_memory for call in turn.calls))
    earlier = [text for text in texts if text not in last_words]
    return joined(*earlier, strip_protocol(last_words)) if earlier else last_words


class _MemoryAccess:
    def __init__(self, job: Job, card: Card) -> None:
        self._job, self._bot, self._rooms = job, card.id, _rooms(job.task.outlet)
        shared = () if job.task.caller else ("",)  # an owner shares a memory among our rooms, not with a peer's
        self._stored = [memory for room in (*self._rooms, *shared) for memory in job.store.memories.of(card.id, room)]
        self._of_author = _about_author(job)
        told = (memory for memory in self._of_author if memory.bot == EVERY_BOT and memory.room in self._rooms)
        stored = (memory for memory in self._stored if not (memory.person and job.task.features.firing))
        known = *(memory for memory in stored if memory.is_for(job.task.author)), *told
        reported_in = *_rooms(job.task.address), ""  # a task room's memories stay out of the report, which leaves it
        self.readable = _newest_first(*(memory for memory in known if memory.room in reported_in))

    async def add_from_other_rooms(self) -> None:
        """Add the memories that follow the author, as far as guarantee 5 allows now. With none, nothing is asked.

        Neither the model nor the room is told of the others, since that would reveal that they exist.
        """
        own = (memory for memory in self._of_author if memory.bot == self._bot and memory.follows)
        if following := _newest_first(*(memory for memory in own if memory.room not in self._rooms)):
            job, sources = self._job, [memory.source for memory in following]
            allowed = await asyncio.to_thread(audience.readable, job.deployment, job.task, sources)
            self.readable = _newest_first(*self.readable, *(each for each in following if each.source in allowed))

    async def remember(self, call: Remember, transcript: Transcript) -> Output:
        if personal.is_private(self._job.task):  # a memory reaches other rooms, and the console
            raise ToolFailure(TEXTS["personal"]["no_memory"])
        new = await self._memory_of(call)
        learnt = _without(transcript.learnt, new.id)
        same = (each for each in self.readable if (each.id, each.text) == (new.id, new.text))
        if not any(each.follows or not new.follows for each in same):  # said again in public, it begins to follow
            learnt += (new,)
            if new.person and sum(bool(each.person) for each in _after(self._of_author, learnt)) > MAX_MEMORIES:
                raise ToolFailure(WORDS["memory_of_author_full"])
            if sum(each.room == new.room for each in _after(self._stored, learnt)) > MAX_MEMORIES:
                raise ToolFailure(WORDS["memory_full"])
        return _changed(WORDS["remembered"].format(id=new.id), learnt)

    async def _memory_of(self, call: Remember) -> Memory:
        task, now = self._job.task, self._job.deployment.clock()
        text = redact_command(" ".join(call.text.split()))[:MAX_MEMORY_CHARS]
        if call.about == "room":
            return Memory.of(self._bot, text, self._rooms[0], "", now)
        follows = _may_follow(task) and await asyncio.to_thread(audience.is_public, self._job.deployment, task)
        room = personal_memories.room_of(task.outlet, is_public=follows)
        return Memory.of(self._bot, text, room, task.author.id, now).replace(follows=follows)

    async def forget(self, call: Forget, transcript: Transcript) -> Output:
        learnt = transcript.learnt
        named = [memory for memory in _after(self.readable, learnt) if memory.id == call.id]
        if not any(memory.room for memory in named):
            raise ToolFailure(WORDS["memory_shared" if named else "no_memory"])
        forgotten = (bots.Forget(memory) for memory in self.readable if memory.id == call.id and memory.room)
        return _changed(WORDS["forgotten"], (*_without(learnt, call.id), *forgotten))

    async def recall(self, call: Recall, transcript: Transcript) -> Output:
        from threadcrew.domain.text.search_index import Index

        memories = _after(self.readable, transcript.learnt)
        best = Index(memory.text for memory in memories).best(call.query, _RECALLED)
        return Output("\n".join(_line(memories[position]) for position in best) or WORDS["nothing_found"])


def _about_author(job: Job) -> list[Memory]:
    """Return all bots' memories about the author in this installation, in one read. A call or an event has none."""
    task = job.task
    author = identity(task.address.platform, task.author.id)
    is_withheld = task.caller or task.features.firing
    return [] if is_withheld else list(job.store.memories.about(author, task.address.installation_key))


def _may_follow(task: Task) -> bool:
    """Whether the step works in the room that asked, and not in a task room apart, and there are other rooms."""
    place = task.address
    return task.outlet.room_key == place.room_key and place.room != place_of(place.installation)


def _newest_first(*memories: Memory) -> list[Memory]:
    return sorted(memories, key=lambda memory: -memory.at)


def _rooms(place: Address) -> tuple[str, ...]:
    """Return the memory scopes to read. New ones about the room go to the first: a thread's own, if any."""
    return tuple(dict.fromkeys((circle_of(place), place.room_key)))


def _changed(text: str, learnt: Learnt) -> Output:
    if len(learnt) > MAX_CHANGES:
        raise ToolFailure(WORDS["memory_changes"].format(limit=MAX_CHANGES))
    return Output(f"{text} {WORDS['words_beside']}", learnt=learnt)


def _subject(change: Memory | bots.Forget) -> Memory:
    return change.memory if isinstance(change, bots.Forget) else change


def _without(learnt: Learnt, id_: str) -> Learnt:
    """Drop the earlier changes to a memory, since a transaction may write an item only once."""
    return tuple(change for change in learnt if _subject(change).id != id_)


def _after(memories: list[Memory], learnt: Learnt) -> list[Memory]:
    changed = {(memory.bot, memory.room, memory.id) for memory in map(_subject, learnt)}
    added = [change for change in learnt if isinstance(change, Memory)]
    return added + [memory for memory in memories if (memory.bot, memory.room, memory.id) not in changed]


def _fitting(memories: list[Memory], capacity: int) -> list[str]:
    lines = []
    for line in map(_line, memories):
        if (size := wire_size(line)) <= capacity:
            lines.append(line)
            capacity -= size
    return lines


def _line(memory: Memory) -> str:
    return f"{memory.id}{WORDS['about_author'] if memory.person else ''}: {memory.text}"
