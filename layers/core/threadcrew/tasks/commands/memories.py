"""The commands by which people add to, list and erase what is remembered of them."""

from threadcrew.domain.bots.bot import EVERY_BOT, MAX_MEMORIES, Memory
from threadcrew.domain.people.person import ANONYMOUS, identity
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.domain.task.attempt_results import Command
from threadcrew.domain.task.task import Task
from threadcrew.platforms import PLATFORMS, circle_of
from threadcrew.tasks import direct_notices, personal_memories
from threadcrew.tasks.transaction import Transaction

_MOST_LISTED = 40


def keep_in_private(transaction: Transaction, asker: Task, text: str) -> Phrase:
    """Has every bot remember something for the asker's requests in this room alone."""
    memory = Memory.of(EVERY_BOT, text, personal_memories.room_of(asker.address), asker.author.id, transaction.now)
    known = transaction.store.memories.about(_identity(asker), asker.address.installation_key)
    if sum((each.bot, each.id) != (memory.bot, memory.id) for each in known) >= MAX_MEMORIES:
        raise Refusal("too_many_memories", limit=MAX_MEMORIES)
    transaction.also(lambda batch: batch.put_memory(memory))
    return phrase("memories.kept", text=text, id=memory.id)


def is_answered_in_private(asker: Task, command: Command) -> bool:
    return asker.press is not None or command.privacy == "direct"


def listing(transaction: Transaction, asker: Task) -> Phrase:
    """The asker's memories. Nobody else may be shown this."""
    known = _theirs(transaction, asker)
    if not known:
        return phrase("memories.none")
    names = personal_memories.bot_names(transaction.store, known)
    lines = [_line(memory, names[memory.bot], asker) for memory in known[:_MOST_LISTED]]
    rest = [phrase("memories.more", count=len(known) - len(lines))] if len(known) > len(lines) else []
    return phrase("memories.all", memories=(*lines, *rest))


def _line(memory: Memory, bot: str, asker: Task) -> Phrase:
    is_here = memory.room in (circle_of(asker.address), asker.address.room_key)
    where = "everywhere" if not memory.room else "follows" if memory.follows else "here" if is_here else "there"
    who = phrase("memories.one_bot", bot=bot) if bot else phrase("memories.every_bot")
    return phrase("memories.line", id=memory.id, text=memory.text, who=who, where=phrase(f"memories.{where}"))


def _identity(asker: Task) -> str:
    return identity(asker.address.platform, asker.author.id)


def _theirs(transaction: Transaction, asker: Task) -> list[Memory]:
    """The asker's memories in this installation. Where their direct chat is an installation of its own, it has all."""
    address, known = asker.address, personal_memories.about(transaction.store, [_identity(asker)])
    if address.room == address.installation == asker.author.id:
        return known
    return [each for each in known if not each.room or each.room.startswith(f"{address.installation_key}:")]


def _list(transaction: Transaction, asker: Task, command: Command) -> Phrase:
    """What is said in a room is the same whether or not anything is remembered."""
    platform = PLATFORMS[asker.address.platform]
    if is_answered_in_private(asker, command):
        return listing(transaction, asker)
    if platform.own_app:
        return phrase("memories.in_settings")
    if ANONYMOUS in asker.author.roles:
        raise Refusal("anonymous_memories")
    transaction.send(direct_notices.for_person(asker.address, asker.author.id, listing(transaction, asker)))
    return phrase("memories.in_direct_chat")


def _forget_one(transaction: Transaction, asker: Task, command: Command) -> Phrase:
    """The reply never repeats the memory, which may come from a more private room."""
    named = [memory for memory in _theirs(transaction, asker) if memory.id == command.text.lower()]
    if not named:
        raise Refusal("no_such_memory")
    personal_memories.erase(transaction, _identity(asker), named)
    return phrase("memories.forgotten")


def _forget_all(transaction: Transaction, asker: Task, _: Command) -> Phrase:
    personal_memories.erase(transaction, _identity(asker), _theirs(transaction, asker))
    return phrase("memories.all_forgotten")


COMMANDS = {"memories_mine": _list, "forget_memory": _forget_one, "forget_me": _forget_all}
