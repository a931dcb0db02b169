"""`remember`, `forget` and `memories`."""

from threadcrew.domain.audit import Audit
from threadcrew.domain.bots.facts import MAX_FACT_CHARS, MAX_FACTS, Fact, LastFact, flattened
from threadcrew.domain.messages.message import Author
from threadcrew.domain.people import access
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.domain.task.attempt_results import Command
from threadcrew.domain.task.task import Task
from threadcrew.domain.text.redaction import redact
from threadcrew.tasks.commands import memories
from threadcrew.tasks.transaction import Transaction


def keep(transaction: Transaction, installation: str, words: str, by: Author) -> Fact:
    text = _checked(words)
    facts, last = _read(transaction, installation)
    if known := next((fact for fact in facts if fact.text == text), None):
        return known
    if len(facts) >= MAX_FACTS:
        raise Refusal("too_many_facts", limit=MAX_FACTS)
    fact = Fact(last.number + 1, text, by.id, by.name)
    transaction.also(lambda batch: batch.add_fact(installation, fact))
    transaction.also(lambda batch: batch.put_last_fact(installation, last.replace(number=fact.number)))
    transaction.note(installation, Audit("fact_added", by.id, reason=str(fact.number)))
    return fact


def drop(transaction: Transaction, installation: str, number: int, by: Author) -> Fact:
    facts, last = _read(transaction, installation)
    fact = next((fact for fact in facts if fact.number == number), None)
    if fact is None:
        raise Refusal("forget_which")
    if not access.is_master(by, fact.author):
        raise Refusal("not_your_fact")
    transaction.also(lambda batch: batch.delete_fact(installation, fact))
    transaction.also(lambda batch: batch.put_last_fact(installation, last))
    transaction.note(installation, Audit("fact_deleted", by.id, reason=str(fact.number)))
    return fact


def _checked(words: str) -> str:
    text = redact(flattened(words))
    if len(text) > MAX_FACT_CHARS:
        raise Refusal("fact_too_long", length=len(text), limit=MAX_FACT_CHARS)
    return text


def _read(transaction: Transaction, installation: str) -> tuple[list[Fact], LastFact]:
    """Reads the facts and their counter. Every change writes the counter, so two at once cannot pass the limit."""
    last, facts = transaction.store.facts.last(installation), transaction.store.facts.of(installation)
    return facts, last.replace(number=max([last.number, *(fact.number for fact in facts)]))


def _remember(transaction: Transaction, asker: Task, command: Command) -> Phrase:
    if not flattened(command.text):
        raise Refusal("remember_what")
    if command.privacy is None:
        raise Refusal("room_unknown")
    if command.privacy != "public":  # every room would see a fact
        return memories.keep_in_private(transaction, asker, _checked(command.text))
    fact = keep(transaction, asker.scope.installation, command.text, asker.author)
    return phrase("facts.saved", number=str(fact.number))


def _forget(transaction: Transaction, asker: Task, command: Command) -> Phrase:
    fact = drop(transaction, asker.scope.installation, command.part, asker.author)
    return phrase("facts.forgotten", number=str(fact.number), text=fact.text)


def _list(transaction: Transaction, asker: Task, command: Command) -> Phrase:
    facts = transaction.store.facts.of(asker.scope.installation)
    lines = tuple(
        phrase("facts.line", number=str(fact.number), text=fact.text, author=fact.authors_name) for fact in facts
    )
    listed = phrase("facts.all", facts=lines) if lines else phrase("facts.none")
    in_private = memories.is_answered_in_private(asker, command)
    yours = memories.listing(transaction, asker) if in_private else phrase("memories.see_yours")
    return phrase("memories.with_facts", facts=listed, yours=yours)


COMMANDS = {"remember": _remember, "forget": _forget, "memories": _list} | memories.COMMANDS
