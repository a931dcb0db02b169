"""The tools for a bot's memory. The pydantic models' docstrings are sent to the language model."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, StringConstraints

from threadcrew.agents.job import Job
from threadcrew.agents.tools.clients.failure import ToolFailure
from threadcrew.agents.tools.tool import WORDS, Output, Tool, Toolset
from threadcrew.domain.bots import bot as bots
from threadcrew.domain.bots.bot import EVERY_BOT, MAX_MEMORIES, MAX_MEMORY_CHARS, Bot, Memory
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.messages.message import Address
from threadcrew.domain.people.person import identity
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.transcripts import Transcript, Turn
from threadcrew.domain.text.protocol import strip_protocol
from threadcrew.domain.text.redaction import redact_command
from threadcrew.platforms import circle_of
from threadcrew.prompts.fences import fenced, joined, wire_size

Learnt = tuple[Memory | bots.Forget, ...]

MAX_CHANGES = 10
"""The most changes in one step. They are committed with its answer, in a transaction of at most 100 items."""
_BYTES_IN_PROMPT = 1_600  # a plain question's request stays under 8 KB however much a bot remembers
_RECALLED = 15


class Remember(BaseModel):
    """Keep one lasting fact that the author gave. A fact about the author is for their requests alone."""

    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_MEMORY_CHARS)]
    about: Literal["author", "room"]


class Forget(BaseModel):
    """Drop a memory that is wrong or unwanted."""

    id: str


class Recall(BaseModel):
    """Search by keywords: you remember more than <memories> shows."""

    query: str


def toolset(job: Job, bot: Bot, card: Card) -> Toolset:
    if not bot.memory or job.task.current.role is Role.TRIAL:
        return Toolset()
    access = _MemoryAccess(job, card)
    shown = _fitting(access.readable)
    offered = (
        (Tool.of(Remember, access.remember), True),
        (Tool.of(Forget, access.forget), any(memory.room for memory in access.readable)),
        (Tool.of(Recall, access.recall), len(shown) < len(access.readable)),
    )
    tools = tuple(tool for tool, is_useful in offered if is_useful)
    return Toolset(tools, (WORDS["memories"],), (fenced("memories", "\n".join(shown)),)) if shown else Toolset(tools)


def notes(learnt: Learnt) -> list[Phrase]:
    """Return a note for each change, so that no memory changes unseen."""
    return [
        phrase("memory.forgotten", text=each.memory.text)
        if isinstance(each, bots.Forget)
        else phrase("memory.kept_for_author" if each.person else "memory.kept_for_room", text=each.text)
        for each in learnt
    ]


def with_words_beside(turns: Sequence[Turn], last_words: str) -> str:
    """Prefix the answer with any text that the model wrote beside a change to its memory, unless it has repeated it.

    Models often answer and call `remember` in the same turn.
    """
    texts = dict.fromkeys(turn.text.strip() for turn in turns if any(call.changed_memory for call in turn.calls))
    earlier = [text for text in texts if text not in last_words]
    return joined(*earlier, strip_protocol(last_words)) if earlier else last_words


class _MemoryAccess:
    def __init__(self, job: Job, card: Card) -> None:
        self._job, self._bot, rooms = job, card.id, _rooms(job.task.outlet)
        self._room = rooms[0]
        shared = () if job.task.caller else ("",)  # an owner shares a memory among our rooms, not with a peer's
        self._stored = [memory for room in (*rooms, *shared) for memory in job.store.memories.of(card.id, room)]
        self._of_author = _about_author(job)
        told = (memory for memory in self._of_author if memory.bot == EVERY_BOT and memory.room in rooms)
        mine = (memory for memory in self._stored if memory.is_for(job.task.author))
        self.readable = sorted((*mine, *told), key=lambda memory: -memory.at)

    async def remember(self, call: Remember, transcript: Transcript) -> Output:
        text = redact_command(" ".join(call.text.split()))[:MAX_MEMORY_CHARS]
        person = self._job.task.author.id if call.about == "author" else ""
        new = Memory.of(self._bot, text, self._room, person, self._job.deployment.clock())
        learnt = _without(transcript.learnt, new.id)
        if not any(memory.id == new.id and memory.text == text for memory in self.readable):
            learnt += (new,)
            if person and sum(bool(memory.person) for memory in _after(self._of_author, learnt)) > MAX_MEMORIES:
                raise ToolFailure(WORDS["memory_of_author_full"])
            if sum(memory.room == self._room for memory in _after(self._stored, learnt)) > MAX_MEMORIES:
                raise ToolFailure(WORDS["memory_full"])
        return _changed(WORDS["remembered"].format(id=new.id), learnt)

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
    """Return all bots' memories about the author in this installation, in one read. A peer's call has none."""
    task = job.task
    author = identity(task.address.platform, task.author.id)
    return [] if task.caller else list(job.store.memories.about(author, task.address.installation_key))


def _rooms(place: Address) -> tuple[str, ...]:
    """Return the memory scopes to read. New memories go to the first: a thread's own, if it may be private."""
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


def _fitting(memories: list[Memory]) -> list[str]:
    lines, capacity = [], _BYTES_IN_PROMPT
    for line in map(_line, memories):
        if (size := wire_size(line)) <= capacity:
            lines.append(line)
            capacity -= size
    return lines


def _line(memory: Memory) -> str:
    return f"{memory.id}{WORDS['about_author'] if memory.person else ''}: {memory.text}"
