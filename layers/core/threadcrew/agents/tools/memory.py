"""A bot's memory, as one request may see and change it. The docstrings of the forms are sent to the model."""

import hashlib
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, StringConstraints

from threadcrew.agents.job import Job
from threadcrew.agents.tools.clients.failure import ToolFailure
from threadcrew.agents.tools.tool import WORDS, Output, Tool, Toolset
from threadcrew.domain.bots import bot as bots
from threadcrew.domain.bots.bot import MAX_MEMORIES, MAX_MEMORY_CHARS, Bot, Memory
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.messages.message import Address
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.transcripts import Transcript, Turn
from threadcrew.domain.text.protocol import strip_protocol
from threadcrew.domain.text.redaction import redact_command
from threadcrew.platforms import circle_of
from threadcrew.prompts.fences import fenced, joined, wire_size

Learnt = tuple[Memory | bots.Forget, ...]

MAX_CHANGES = 10
"""In one step. They share a transaction, of at most 100 items, with its answer."""
_ROOM_IN_PROMPT = 1_600  # bytes: a plain question's request stays under 8 KB however much a bot remembers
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
    mind = _Mind(job, card)
    shown = _fitting(mind.readable)
    offered = (
        (Tool.of(Remember, mind.remember), True),
        (Tool.of(Forget, mind.forget), any(memory.room for memory in mind.readable)),
        (Tool.of(Recall, mind.recall), len(shown) < len(mind.readable)),
    )
    tools = tuple(tool for tool, is_useful in offered if is_useful)
    return Toolset(tools, (WORDS["memories"],), (fenced("memories", "\n".join(shown)),)) if shown else Toolset(tools)


def notes(learnt: Learnt) -> list[Phrase]:
    """No memory changes unseen."""
    return [
        phrase("memory.forgotten", text=each.memory.text)
        if isinstance(each, bots.Forget)
        else phrase("memory.kept_for_author" if each.person else "memory.kept_for_room", text=each.text)
        for each in learnt
    ]


def with_words_beside(turns: Sequence[Turn], last_words: str) -> str:
    """Puts first what the model wrote beside a change to its memory: models answer and take a note at once.

    Words that it has since repeated are left out.
    """
    texts = dict.fromkeys(turn.text.strip() for turn in turns if any(call.changed_memory for call in turn.calls))
    earlier = [text for text in texts if text not in last_words]
    return joined(*earlier, strip_protocol(last_words)) if earlier else last_words


class _Mind:
    def __init__(self, job: Job, card: Card) -> None:
        self._job, self._bot, rooms = job, card.id, _rooms(job.task.outlet)
        self._room = rooms[0]
        shared = () if job.task.caller else ("",)  # an owner shares a memory among our rooms, not with a peer's
        self._stored = [memory for room in (*rooms, *shared) for memory in job.store.memories.of(card.id, room)]
        mine = (memory for memory in self._stored if memory.is_for(job.task.author))
        self.readable = sorted(mine, key=lambda memory: -memory.at)

    async def remember(self, call: Remember, transcript: Transcript) -> Output:
        text = redact_command(" ".join(call.text.split()))[:MAX_MEMORY_CHARS]
        person = self._job.task.author.id if call.about == "author" else ""
        id_ = hashlib.sha256(f"{self._room}\n{person}\n{text}".encode()).hexdigest()[:10]
        learnt = _without(transcript.learnt, id_)
        if not any(memory.id == id_ and memory.text == text for memory in self.readable):
            learnt += (Memory(self._bot, id_, text, self._room, person, self._job.deployment.clock()),)
            if sum(memory.room == self._room for memory in _after(self._stored, learnt)) > MAX_MEMORIES:
                raise ToolFailure(WORDS["memory_full"])
        return _changed(WORDS["remembered"].format(id=id_), learnt)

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


def _rooms(place: Address) -> tuple[str, ...]:
    """Where it learns, and then where else it reads."""
    return tuple(dict.fromkeys((circle_of(place), place.room_key)))


def _changed(text: str, learnt: Learnt) -> Output:
    if len(learnt) > MAX_CHANGES:
        raise ToolFailure(WORDS["memory_changes"].format(limit=MAX_CHANGES))
    return Output(f"{text} {WORDS['words_beside']}", learnt=learnt)


def _subject(change: Memory | bots.Forget) -> Memory:
    return change.memory if isinstance(change, bots.Forget) else change


def _without(learnt: Learnt, id_: str) -> Learnt:
    """A transaction may name an item only once."""
    return tuple(change for change in learnt if _subject(change).id != id_)


def _after(memories: list[Memory], learnt: Learnt) -> list[Memory]:
    changed = {(memory.room, memory.id) for memory in map(_subject, learnt)}
    added = [change for change in learnt if isinstance(change, Memory)]
    return added + [memory for memory in memories if (memory.room, memory.id) not in changed]


def _fitting(memories: list[Memory]) -> list[str]:
    lines, room = [], _ROOM_IN_PROMPT
    for line in map(_line, memories):
        if (size := wire_size(line)) <= room:
            lines.append(line)
            room -= size
    return lines


def _line(memory: Memory) -> str:
    return f"{memory.id}{WORDS['about_author'] if memory.person else ''}: {memory.text}"
